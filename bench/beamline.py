#!/usr/bin/env python3
"""Times `tomolith ct --rings` from file to file, beside just reading and writing the same bytes.

The folder should be a RAM disk with 50 GB free. Needs NumPy and h5py.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

PIECE = 1 << 24
OPEN_BEAM, DARK, VARIANTS = 40000, 100, 16


def write_scan(path: Path, views: int, rows: int, columns: int) -> None:
    """Discs behind a detector with noise, uneven gains, and gains that the flats do not show."""
    random = np.random.default_rng(1)
    across = (np.arange(columns) - columns / 2 - 3) / (columns / 2)
    angles = np.linspace(0, np.pi, views, endpoint=False)
    integrals = np.zeros((views, columns))
    for x, y, radius in [(0, 0, 0.8), (0.3, 0.2, 0.2), (-0.4, 0.1, 0.1), (0, -0.5, 0.15)]:
        miss = across - (x * np.cos(angles) + y * np.sin(angles))[:, None]
        integrals += np.sqrt(np.maximum(radius**2 - miss**2, 0))
    flat = OPEN_BEAM * random.uniform(0.9, 1.1, (rows, columns)).astype(np.float32)
    gain = flat * (1 + 0.01 * random.standard_normal((rows, columns), np.float32))
    noise = 1 + 0.01 * random.standard_normal((VARIANTS * views + rows) * 64 + columns, np.float32)

    def frame(view: int) -> np.ndarray:
        own = np.lib.stride_tricks.sliding_window_view(noise, columns)[view * VARIANTS * 64 :: 64]
        passed = np.exp(-integrals[view]).astype(np.float32)
        counts: np.ndarray = (gain * passed * own[:rows] + DARK).astype(np.uint16)
        return counts

    with h5py.File(path, "w") as file:
        file["exchange/theta"] = np.degrees(angles)
        file["exchange/data_white"] = np.stack([(flat + DARK).astype(np.uint16)] * 20)
        file["exchange/data_dark"] = np.full((20, rows, columns), DARK, np.uint16)
        data = file.create_dataset("exchange/data", (views, rows, columns), np.uint16)
        with ThreadPoolExecutor(8) as pool:
            for first in range(0, views, 64):
                chosen = range(first, min(first + 64, views))
                for view, made in zip(chosen, pool.map(frame, chosen), strict=True):
                    data[view] = made


def time_plain_copy(scan: Path, output: Path, output_bytes: int) -> tuple[float, float]:
    """Seconds to read the one file, and to write the other, in pieces on one thread."""
    buffer = bytearray(PIECE)
    started = time.perf_counter()
    with scan.open("rb", buffering=0) as source:
        while source.readinto(buffer):
            pass
    middle = time.perf_counter()
    with output.open("wb", buffering=0) as target:
        for _ in range(0, output_bytes, PIECE):
            target.write(buffer)
    ended = time.perf_counter()
    output.unlink()
    return middle - started, ended - middle


def time_run(program: Path, scan: Path, output: Path, *flags: str) -> None:
    target = f"{output}{'' if output.suffix else '/'}"
    line = [str(program), "ct", str(scan), "-o", target, "--rings", "--json", "-q", *flags]
    # A child's peak memory includes that of a parent that forked it, so it is read from its own.
    started, peak_kib = time.perf_counter(), 0
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            for fact in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                peak_kib = int(fact.split()[1]) if fact.startswith("VmHWM") else peak_kib
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        summary = json.loads(process.communicate()[0])
    shutil.rmtree(output) if output.is_dir() else output.unlink()
    stages = ", ".join(f"{name} {value:.2f}" for name, value in summary["seconds"].items())
    print(
        f"{summary['shape'][1]:5} rows to {output.suffix or 'TIFFs':6}{' '.join(flags):20}"
        f"{seconds:6.2f} s, peak {peak_kib * 1024 / 1e9:.2f} GB, "
        f"on {summary['device-name']}, bottleneck {summary['bottleneck']} ({stages})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"), help="for the files")
    parser.add_argument("--shape", type=int, nargs=3, default=[1800, 2048, 2048], metavar="N")
    arguments = parser.parse_args()
    views, rows, columns = arguments.shape
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        scan, volume = Path(name, "scan.h5"), Path(name, "volume.h5")
        write_scan(scan, views, rows // 10, columns)
        for _ in range(2):  # the first fills the tuning cache
            time_run(arguments.program, scan, volume)
        write_scan(scan, views, rows, columns)
        reading, writing = time_plain_copy(scan, volume, 4 * rows * columns**2)
        print(f"one thread of {os.cpu_count()} reads in {reading:.2f} s, writes in {writing:.2f} s")
        for flags in ([], ["--memory", "4G"], ["--output-type", "u16"]):
            time_run(arguments.program, scan, volume, *flags)
        time_run(arguments.program, scan, Path(name, "slices"))


if __name__ == "__main__":
    main()
