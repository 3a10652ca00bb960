#!/usr/bin/env python3
"""Times hierarchical back-projection beside the direct one, filter included, in milliseconds.

Needs `tomolith` on PYTHONPATH, and CuPy unless --cpu is given. The whole of `lab-2000` fits on a
card of 80 GB only as 16-bit counts, so the peers are timed on its upper half, in float32.
"""

import argparse
import time
import timeit
from typing import Any, Literal

import numpy as np
import tomolith
from scanner_shapes import LAB_2000, SHAPES, cone, turn

ROW = "{:<16} {:<13} {:<26} {:>10.2f} {:>6.2f}x"
METHODS: tuple[Literal["fbp", "hierarchical"], ...] = ("fbp", "hierarchical")

WORK = {
    "lab": SHAPES["lab"],
    "lab-2000": LAB_2000,
    "lab-2000-half": LAB_2000.replace(
        rows=1002, center_row=999.5, slices=1000, volume_center_mm=(0, 0, 10)
    ),
    "narrow-1536": cone(turn(2400), 512, 1536, 300, 900, 0.075),
    "short-1400": cone(turn(1000, 215), 700, 1400, 120, 400, 0.15),
    "offset-1100": cone(turn(2600), 400, 1100, 200, 600, 0.1, center_column=150),
    "fan-2000x1": cone(turn(3142), 1, 2000, 80, 800, 0.2, beam="fan"),
    "fan-4000x2": cone(turn(6283), 2, 4000, 80, 800, 0.1, beam="fan"),
}


def time_on_gpu(name: str, peers: list[str], **options: Any) -> None:
    import cupy
    from gpu_timing import median_ms, noise, seconds_of
    from scanner_peers import PEERS

    cupy.get_default_memory_pool().free_all_blocks()
    geometry, flats = WORK[name], None
    if name == "lab-2000":
        scan, flats = cupy.empty(geometry.projection_shape, cupy.uint16), 60000
        for view in scan:
            view[:] = cupy.random.randint(20000, 60000, view.shape, cupy.uint16)
    else:
        scan = noise(geometry.projection_shape)
    volume = cupy.empty(geometry.volume_shape, cupy.float32)

    def has_image() -> bool:
        return all(0 < float(abs(volume[i]).mean()) < np.inf for i in (0, len(volume) // 2, -1))

    times = []
    for method in METHODS:
        volume.fill(0)
        with tomolith.FBP(geometry, method=method, **options) as plan:
            times.append(median_ms(lambda: plan(scan, out=volume, flats=flats)))
            assert has_image()
            print(ROW.format(name, method, plan.kernel.name, times[-1], times[0] / times[-1]))
    for peer in peers if name != "lab-2000" else []:
        if run := PEERS[peer](geometry, scan, volume).get("fbp"):
            volume.fill(0)
            ms = 1e3 * seconds_of(run)
            print(ROW.format(name, peer, "" if has_image() else "no image", ms, times[0] / ms))


def time_on_cpu(name: str, slices: int, height: float, repeats: int) -> None:
    """A slab that lies `height` of the way from the middle to the top, in CPU time."""
    geometry = WORK[name].resolved()
    if geometry.beam == "cone":
        assert geometry.slices and geometry.voxel_mm
        middle = height * (geometry.slices - slices) / 2 * geometry.voxel_mm
        geometry = geometry.replace(slices=slices, volume_center_mm=(0, 0, middle))
    view = np.random.default_rng(0).random(geometry.projection_shape[1:], np.float32)
    scan = np.broadcast_to(view, geometry.projection_shape)
    volume = np.ones(geometry.volume_shape, np.float32)
    times = []
    for method in METHODS:
        with tomolith.FBP(geometry, method=method, device="cpu", threads=1, tune="never") as plan:
            runs = timeit.repeat(
                lambda: plan(scan, out=volume), timer=time.process_time, repeat=repeats, number=1
            )
            times.append(1e3 * min(runs))
            print(ROW.format(name, method, plan.kernel.name, times[-1], times[0] / times[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"some of {', '.join(WORK)} (default: all)")
    parser.add_argument("--peers", nargs="+", default=[], choices=["astra", "leap"])
    parser.add_argument("--precision", default="fast", choices=["fast", "exact"])
    parser.add_argument("--cpu", action="store_true", help="time a slab on one core")
    parser.add_argument("--slices", type=int, default=64, help="of that slab")
    parser.add_argument("--height", type=float, default=0.25, help="0 is the middle and 1 the top")
    parser.add_argument("--repeats", type=int, default=2, help="of which the best counts")
    options = parser.parse_args()
    for name in options.shapes or WORK:
        if options.cpu:
            time_on_cpu(name, options.slices, options.height, options.repeats)
        else:
            time_on_gpu(name, options.peers, precision=options.precision)


if __name__ == "__main__":
    main()
