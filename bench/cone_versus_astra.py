#!/usr/bin/env python3
"""Runs Tomolith's and ASTRA's cone-beam back-projection and FDK, and prints the ratios.

Needs a GPU, and the PyPI packages astra-toolbox and CuPy.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import astra_peer
import numpy as np
from versus_astra import print_heading, print_rows, time_tomolith


def print_agreement(program: Path) -> None:
    """Both reconstruct one simulated scan. ASTRA's rows, slices and lines run the other way."""
    shape = astra_peer.Shape(160, 256, 360, 256, 600, 900, 1.5)
    with tempfile.TemporaryDirectory() as folder:
        scan, ours = f"{folder}/scan.npy", f"{folder}/volume.npy"
        geometry = "--geometry cone --source-axis 600 --source-detector 900 --pixel 1.5"
        common = [*geometry.split(), "--angles", "0:360", "--center", "127.5", "--quiet"]
        simulate = ["simulate", "ct", "-o", scan, "--shape", "360,160,256"]
        subprocess.run([program, *simulate, *common], check=True)
        sinograms = np.ascontiguousarray(np.load(scan).transpose(1, 0, 2)[::-1])
        theirs = astra_peer.host_fdk(shape, sinograms)[0][::-1, ::-1]
        inside = np.hypot(*(np.indices((256, 256)) - 127.5)) < 124
        for precision in ("fast", "exact"):
            flags = ["-o", ours, "--force", "--precision", precision, "--device", "cuda"]
            subprocess.run([program, "ct", scan, *common, *flags], check=True)
            miss = np.linalg.norm((np.load(ours) - theirs)[:, inside])
            relative = miss / np.linalg.norm(theirs[:, inside])
            print(f"FDK in {precision} against ASTRA's, in the field of view: {relative:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--every-kernel", action="store_true", help="show pinned kernels too")
    arguments = parser.parse_args()

    for workload, shape in astra_peer.CONES.items():
        summary = time_tomolith(arguments.program, workload, "--device", "cuda")
        if workload == "cone":
            print_heading(summary["device-name"])
        print_rows(summary, astra_peer.cone_on_gpu(workload), arguments.every_kernel)
        if workload == "cone":
            row = np.random.default_rng(1).random((shape.views, shape.columns), dtype=np.float32)
            seconds = astra_peer.host_fdk(shape, np.tile(row, (shape.slices, 1, 1)))[1]
            ratio = seconds / summary["timings"][-1]["seconds"]
            print(f"ASTRA's FDK with host arrays: {1e3 * seconds:.0f} ms, {ratio:.1f}x as long")
    flags = ["--device", "cpu", "--threads", "1", "--slices", "64"]
    summary = time_tomolith(arguments.program, "cone-small", *flags)
    print_heading(f"One core of {summary['device-name']}")
    print_rows(summary, astra_peer.on_cpu(), arguments.every_kernel)
    print_agreement(arguments.program)


if __name__ == "__main__":
    main()
