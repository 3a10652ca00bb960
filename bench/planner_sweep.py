#!/usr/bin/env python3
"""Times the planner's choice against every pinned kernel, on seeded random shapes.

Needs a GPU, CuPy, and `tomolith` on PYTHONPATH. Point XDG_CACHE_HOME at an empty folder, so that
earlier timings do not help the planner.
"""

import argparse
import math
from itertools import count, takewhile
from typing import Any

import numpy as np
import tomolith
from gpu_timing import median_ms, noise
from scanner_shapes import cone, turn
from tomolith._devices import context_for
from tomolith._library import lib, text

MOST_UPDATES = {"parallel": 6e10, "fan": 6e10, "cone": 6e9}  # voxels x views
ROUNDS = 2  # of timing every plan, of which the better counts: the host's noise comes in spells
ROW = "{:>3} {:<11} {:<8} {:<27} {:<22} {:<22} {:>8} {:>6}"


def kernels_for(operation: str) -> list[str]:
    context = context_for("cuda", None, None)
    infos = takewhile(bool, (lib.tl_context_kernel(context, index) for index in count()))
    return [text(info.name) for info in infos if text(info.operation) == operation]


def random_geometry(random: np.random.Generator) -> tomolith.Geometry:
    def between(low: float, high: float) -> float:
        return math.exp(random.uniform(math.log(low), math.log(high)))

    beam = str(random.choice(list(MOST_UPDATES)))
    while True:
        columns, voxel = int(between(128, 3000)), between(0.7, 2.5)
        size, views = int(columns / voxel), int(columns * between(0.3, 1.6))
        slices = int(between(16, size) if beam == "cone" else between(1, 200))
        if size**2 * slices * views <= MOST_UPDATES[beam]:
            break
    if beam == "parallel":
        return tomolith.Geometry(turn(views, 180), columns, rows=slices, size=size, voxel_mm=voxel)
    source = columns * between(1.3, 6)
    rows = int(slices * voxel) if beam == "cone" else slices
    grid = {"size": size, "voxel_mm": voxel, "slices": slices if beam == "cone" else None}
    return cone(turn(views), rows, columns, source, 2 * source, 2, beam=beam, **grid)


def time_plan(
    geometry: tomolith.Geometry, operation: str, arrays: list[Any], kernel: str | None
) -> tuple[float, str]:
    """The milliseconds and the kernel. A pinned kernel that declines takes for ever."""
    scan, volume, projected = arrays
    plan: Any = (tomolith.Projector if operation == "project" else tomolith.FBP)(
        geometry, kernel=kernel
    )

    def run() -> None:
        if operation == "project":
            plan.adjoint(scan, out=volume)
            plan.forward(volume, out=projected)
        else:
            plan(scan, out=volume)

    with plan:
        try:
            return median_ms(run, seconds=0.01), plan.kernel.name
        except ValueError:
            if kernel is None:
                raise
            return math.inf, kernel


def time_shape(index: int, shows_all: bool) -> float:
    """The planner's time over that of the best pinned kernel."""
    random = np.random.default_rng(index)
    geometry = random_geometry(random)
    analytic = "cone" if geometry.beam == "cone" else "backproject"
    operation = "project" if random.random() < 0.25 else analytic
    shapes = (geometry.projection_shape, geometry.volume_shape, geometry.projection_shape)
    arrays = [noise(shape) for shape in shapes]
    kernels = [None, *kernels_for(operation)]
    rounds = [[time_plan(geometry, operation, arrays, it) for it in kernels] for _ in range(ROUNDS)]
    (ours, chosen), *pinned = map(min, zip(*rounds, strict=True))
    pinned.sort()
    best, fastest = pinned[0]
    sizes = " x ".join(map(str, geometry.projection_shape)) + f" to {geometry.size}"
    named = (index, operation, geometry.beam, sizes, chosen, fastest)
    print(ROW.format(*named, f"{best:.3f}", f"{ours / best:.2f}"), flush=True)
    if shows_all:
        print("   ", *(f"{name} {ms:.3f};" for ms, name in pinned if ms < math.inf))
    return float(ours / best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--all", action="store_true", help="show every kernel's time")
    arguments = parser.parse_args()
    print(ROW.format("", "operation", "beam", "shape", "planner's", "fastest", "best, ms", "ratio"))
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.shapes)
    ratios = [time_shape(seed, arguments.all) for seed in seeds]
    near = sum(ratio <= 1.1 for ratio in ratios)
    print(f"within 10% on {near} of {len(ratios)}; the worst ratio is {max(ratios):.2f}")


if __name__ == "__main__":
    main()
