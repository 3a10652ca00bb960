#!/usr/bin/env python3
"""Times finding the geometry of the `lab` scan, and --align on it, and checks what they find.

One scan serves both. For --align it is read with random shifts of 1.5 pixels, which the search must
take back, so that row includes one more pass of interpolation than a real scan needs. The folder
should be a RAM disk with 4 GB free. Needs NumPy.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np


def run(program: Path, folder: str, words: str) -> tuple[dict[str, Any], str]:
    """The summary, and a line with the whole time and that of the stages."""
    started = time.perf_counter()
    line = [str(program), *words.split(), "--json", "-q"]
    done = subprocess.run(line, cwd=folder, stdout=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - started
    summary = json.loads(done.stdout)
    stages = ", ".join(f"{name} {value:.2f}" for name, value in summary["seconds"].items())
    return summary, f"{seconds:6.2f} s ({stages})"


def shifts_left(summary: dict[str, Any]) -> tuple[float, float]:
    """Across and along the axis, apart from what moves the object or the axis."""
    across, along = np.array(summary["view-shifts"]).T
    angles = np.linspace(0, 2 * np.pi, len(across), endpoint=False)
    motions = np.stack([np.cos(angles), np.sin(angles), 1 + 0 * angles], axis=1)
    fit = motions @ np.linalg.lstsq(motions, across, rcond=None)[0]
    return float((across - fit).std()), float(along.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"), help="for the files")
    parser.add_argument("--shrink", type=int, default=1, help="divides the scan's extents")
    arguments = parser.parse_args()
    program, shrink = arguments.program.resolve(), arguments.shrink
    views, side = 1571 // shrink, 1000 // shrink
    beam = f"--geometry cone --source-axis 80 --source-detector 800 --pixel {0.4 * shrink}"
    beam += " --angles 0:360"
    pose = {"center-row": 0.6 * side, "detector-yaw": 1.5, "detector-tilt": 2}
    known = " ".join(f"--{name} {value}" for name, value in pose.items())
    scan = f"lab.npy {beam} --flats lab_flats.npy"
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        made = f"--shape {views},{side},{side} --phantom balls --flats 20000 --noise"
        _, times = run(program, folder, f"simulate ct -o lab.npy {beam} {known} {made}")
        print(f"simulate {times}", flush=True)

        sought = " ".join(f"--{name} auto" for name in pose)
        found, times = run(program, folder, f"center {scan} {sought}")
        print(f"geometry {times}")
        for name, value in pose.items():
            print(f"  {name} {found[name]} +- {found.get(name + '-error')}, truly {value}")
        print(f"axis     {run(program, folder, f'center {scan} {known}')[1]}", flush=True)

        np.save(Path(folder, "jitter.npy"), np.random.default_rng(1).normal(0, 1.5, (views, 2)))
        words = f"ct {scan} {known} --shifts jitter.npy --align -o slice.png"
        found, times = run(program, folder, words)
        print(f"align    {times} on {found['device-name']}")
        print("  {:.3f} columns and {:.3f} rows are left".format(*shifts_left(found)))


if __name__ == "__main__":
    main()
