"""Streams OCT for minutes, changing settings as it goes, and shows whether memory stays flat.

Needs `tomolith` on PYTHONPATH. The stream has a process to itself: starting nvidia-smi from it
can disturb its heap enough to cost one more buffer of pictures, even with NumPy alone.
"""

import argparse
import math
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import MutableSequence

import numpy as np
import tomolith

SHAPE = (8, 512, 1024)
UNDER_WAY = 3
REPORTS = 6


def stream_forever(device: str, progress: MutableSequence[float]) -> None:
    """Keeps `progress` at the A-scans done and the process's peak on the host in MiB."""
    spectra = np.random.default_rng(1).integers(0, 4096, SHAPE, np.uint16)
    with tomolith.OCTStream(
        SHAPE, output_values="gray", range_db=(50, 100), device=device
    ) as stream:
        for _ in range(UNDER_WAY):
            stream.submit(spectra)
        frame = first = stream.receive()
        while np.array_equal(frame.images, first.images):
            stream.update(range_db=(40, 100))
            stream.update(range_db=(50, 100))
            for _ in range(100):
                stream.submit(spectra)
                frame = stream.receive()
            progress[0] = frame.index * SHAPE[0] * SHAPE[1]
            progress[1] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    sys.exit(f"buffer {frame.index} gave other pictures than the first")


def gpu_mib(pid: int | None) -> float:
    """What a process holds on the GPU: NaN if that is not listed."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    held = dict(line.split(", ") for line in subprocess.check_output(query, text=True).splitlines())
    return float(held.get(str(pid), "nan"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    progress = multiprocessing.RawArray("d", [0, math.nan])
    streamer = multiprocessing.Process(
        target=stream_forever, args=(options.device, progress), daemon=True
    )
    streamer.start()
    start, readings, done = time.monotonic(), [], 0
    for _ in range(REPORTS):
        streamer.join(options.seconds / REPORTS)
        if not streamer.is_alive() or progress[0] == done:
            sys.exit("the stream stopped or made no progress")
        done, host = progress
        gpu = gpu_mib(streamer.pid) if options.device == "cuda" else 0
        readings.append((host, gpu))
        print(
            f"{time.monotonic() - start:5.0f} s {done / 1e6:8.1f} M A-scans"
            f"  host {host:6.1f} MiB  GPU {gpu:6.0f} MiB"
        )
    return int(not all(np.subtract(readings[-1], readings[0]) <= 1))


if __name__ == "__main__":
    sys.exit(main())
