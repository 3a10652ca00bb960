"""Streams OCT for minutes, changing settings as it goes, and shows whether memory stays flat.

Needs `tomolith` on PYTHONPATH.
"""

import argparse
import os
import resource
import subprocess
import sys
import time

import numpy as np
import tomolith

SHAPE = (8, 512, 1024)
UNDER_WAY = 3
REPORTS = 6


def memory_mib(device: str) -> tuple[float, float]:
    """The process's peak on the host, and what it holds on the GPU: NaN if that is not listed."""
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if device == "cpu":
        return host, 0
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    held = dict(line.split(", ") for line in subprocess.check_output(query, text=True).splitlines())
    return host, float(held.get(str(os.getpid()), "nan"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    spectra = np.random.default_rng(1).integers(0, 4096, SHAPE, np.uint16)
    readings = []
    with tomolith.OCTStream(
        SHAPE, output_values="gray", range_db=(50, 100), device=options.device
    ) as stream:
        for _ in range(UNDER_WAY):
            stream.submit(spectra)
        first, start = stream.receive(), time.monotonic()
        frame = first
        for report in range(1, REPORTS + 1):
            while time.monotonic() - start < options.seconds * report / REPORTS:
                if frame.index % 100 == 0:
                    stream.update(range_db=(40, 100))
                    stream.update(range_db=(50, 100))
                stream.submit(spectra)
                frame = stream.receive()
            if not np.array_equal(frame.images, first.images):
                sys.exit(f"buffer {frame.index} gave other pictures than the first")
            readings.append(memory_mib(options.device))
            print(
                f"{time.monotonic() - start:5.0f} s {frame.index * SHAPE[0] * SHAPE[1] / 1e6:8.1f}"
                f" M A-scans  host {readings[-1][0]:6.1f} MiB  GPU {readings[-1][1]:6.0f} MiB"
            )
    return int(not all(np.subtract(readings[-1], readings[0]) <= 1))


if __name__ == "__main__":
    sys.exit(main())
