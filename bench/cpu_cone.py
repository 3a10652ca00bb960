#!/usr/bin/env python3
"""Times FDK and helical FBP on one CPU core with each instruction set, on real scanners' slabs.

Needs `tomolith` on PYTHONPATH. The rates are in GUPS of CPU time, and include the filter. A
helix counts only the views whose cone meets a voxel, and its time includes the rebinning.
"""

import argparse
import time

import numpy as np
import tomolith
from scanner_shapes import SHAPES, mayo

NAMES = ["lab", "carm-512", "cone-256", "mayo"]
INSTRUCTIONS = ["avx512", "avx2", "baseline"]


def slab_of(name: str, views: int, slices: int, height: float) -> tomolith.Geometry:
    """`height` is the share of the way from the volume's middle to its top."""
    if name == "mayo":
        whole = mayo(turns=4, slices=slices)
        assert whole.angles_rad is not None and whole.heights_mm is not None
        return whole.replace(angles_rad=whole.angles_rad[::4], heights_mm=whole.heights_mm[::4])
    whole = SHAPES[name].resolved()
    assert whole.slices and whole.voxel_mm and whole.angles_rad is not None
    middle = height * (whole.slices - slices) / 2 * whole.voxel_mm
    angles = whole.angles_rad[np.linspace(0, len(whole.angles_rad) - 1, views).astype(int)]
    return whole.replace(angles_rad=angles, slices=slices, volume_center_mm=(0, 0, middle))


def rate(geometry: tomolith.Geometry, kernel: str, repeats: int) -> float:
    view = np.random.default_rng(0).random(geometry.projection_shape[1:], np.float32)
    scan = np.broadcast_to(view, geometry.projection_shape)
    volume = np.ones(geometry.volume_shape, np.float32)
    seconds = []
    with tomolith.FBP(geometry, device="cpu", threads=1, kernel=kernel) as plan:
        for _ in range(repeats):
            start = time.process_time()
            plan(scan, out=volume)
            seconds.append(time.process_time() - start)
    views = len(scan)
    if geometry.heights_mm is not None:
        views *= 38.4 / np.ptp(geometry.heights_mm)
    return float(1e-9 * volume.size * views / min(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=NAMES)
    parser.add_argument("--instructions", nargs="+", choices=INSTRUCTIONS, default=INSTRUCTIONS)
    parser.add_argument("--views", type=int, default=181, help="spread over the scan's range")
    parser.add_argument("--slices", type=int, default=64)
    parser.add_argument("--height", type=float, default=0.25, help="0 is the middle and 1 the top")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in options.shapes:
        geometry = slab_of(name, options.views, options.slices, options.height)
        for instructions in options.instructions:
            orbit = "cone" if geometry.heights_mm is None else "helix"
            gups = rate(geometry, f"cpu-{orbit}-{instructions}", options.repeats)
            print(f"{name:<14} {instructions:<9} {gups:6.2f}", flush=True)


if __name__ == "__main__":
    main()
