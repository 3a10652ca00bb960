#!/usr/bin/env python3
"""Times tv and mbir on noisy and sparse scans, from host arrays to host arrays, and gives each
result's relative error. Every method has its defaults, and is timed after one run to warm up: the
median of three runs, or of as many as start within two seconds.

The scans of the chest and the disc are made from the folder of data sets that --data names. With
--mbirtorch, that package reconstructs them too, with the counts as weights. On a GPU it first
compiles for about a minute.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomolith
from scanner_shapes import cone, turn
from tomolith import Ellipsoid, Geometry


@dataclass
class Case:
    """`samples` are counts if there are `photons`, and else line integrals."""

    geometry: Geometry
    samples: Any
    photons: float | None
    truth: Any

    def error(self, volume: Any) -> float:
        """Within the slices' inscribed circle."""
        size = self.truth.shape[-1]
        across = np.arange(size) - (size - 1) / 2
        inside = np.hypot(across, across[:, None]) < size / 2 - 1
        return math.sqrt(
            np.square((volume - self.truth) * inside).sum() / np.square(self.truth * inside).sum()
        )


def counted(integrals: Any, photons: float) -> Any:
    return np.random.default_rng(1).poisson(photons * np.exp(-integrals)).astype(np.float32)


def body(geometry: Geometry, width_mm: float, height_mm: float) -> Case:
    """An elliptical body with 40 inserts, 5,000 photons, and line integrals of up to about 4."""
    random, radius = np.random.default_rng(0), 0.45 * width_mm
    level = 3.8 / (2 * radius)
    parts = [Ellipsoid(level, (0, 0, 0), (radius, 0.75 * radius, np.inf))]
    for _ in range(40):
        reach, angle = 0.8 * radius * np.sqrt(random.random()), random.uniform(0, 2 * np.pi)
        height = random.uniform(-0.4, 0.4) * height_mm
        middle = (reach * np.cos(angle), 0.75 * reach * np.sin(angle), height)
        radii = tuple(radius * random.uniform(0.03, 0.12, 3))
        parts.append(Ellipsoid(level * random.uniform(-0.4, 0.8), middle, radii, angle))
    integrals = tomolith.project_phantom(parts, geometry)
    return Case(geometry, counted(integrals, 5000), 5000, tomolith.draw_phantom(parts, geometry))


def chest(data: Path, coarser: int = 1) -> Case:
    """The computed chest phantom's own sinogram, with water at 0.02 /mm and 20,000 photons. A
    coarser scan has wider pixels and voxels, and fewer views by the square."""
    folder, scale, size = data / "curved-chest-fan", 0.02 / 1000, 512 // coarser
    integrals = np.fromfile(folder / "sinogram_984x888.f32", "<f4").reshape(984, -1, coarser)
    truth = np.fromfile(folder / "object_512x512.f32", "<f4").reshape(size, coarser, size, coarser)
    geometry = Geometry(
        np.pi / 2 - turn(984 // coarser**2), 888 // coarser, beam="fan", detector="curved",
        source_axis_mm=538.52, source_detector_mm=946.732, pitch_mm=1.023531 * coarser, size=size,
        voxel_mm=500 / size,
    )  # fmt: skip
    counts = counted(scale * integrals[:: coarser**2].mean(2), 20000)
    return Case(geometry, counts, 20000, scale * truth.mean((1, 3)))


def disc(data: Path) -> Case:
    """Every twelfth view of the measured acrylic disc, against FBP of all 720."""
    integrals = tomolith.read(data / "htc2022-fan-ta" / "sinogram.tif", "array").values
    integrals = np.reshape(integrals, (721, 560))[:720]
    geometry = Geometry(
        turn(720), 560, beam="fan", source_axis_mm=410.66, source_detector_mm=553.74, pitch_mm=0.2,
        size=512, voxel_mm=0.148322,
    )  # fmt: skip
    sparse = geometry.replace(angles_rad=turn(60))
    return Case(sparse, integrals[::12].copy(), None, tomolith.fbp(integrals, geometry))


CASES: dict[str, Callable[[Path], Case]] = {
    "parallel": lambda _: body(Geometry(turn(180, 180), 512, rows=64), 512, 64),
    "cone": lambda _: body(cone(turn(180), 256, 256, 500, 1000, 2), 256, 256),
    "chest": chest,
    "coarse-chest": partial(chest, coarser=2),
    "disc": disc,
}


def peer(case: Case, compile_mode: str) -> Callable[[], Any]:
    """mbirtorch takes a fan beam as a cone beam of one row, which its one slice covers."""
    import mbirtorch

    it, samples = case.geometry, case.samples[:, None]
    model = mbirtorch.ConeBeamModel(
        samples.shape, it.angles_rad, it.source_detector_mm, it.source_axis_mm,
        use_curved_detector=it.detector == "curved", compile_mode=compile_mode,
    )  # fmt: skip
    model.set_params(delta_det_channel=it.pitch_mm, delta_det_row=it.voxel_mm, verbose=0)
    model.set_params(recon_shape=(it.size, it.size, 1), delta_voxel=it.voxel_mm)
    weights = np.maximum(samples, 0.5) / case.photons if case.photons else None
    integrals = samples if weights is None else -np.log(weights)
    return lambda: model.recon(integrals, weights=weights, print_logs=False)[0][..., 0]


def measure(case: Case, name: str, run: Callable[[], Any]) -> None:
    print(f"  {name:10} error {case.error(run()):.4f}", end=", ", flush=True)
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 2:
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    print(f"{1e3 * np.median(seconds):8.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["parallel", "cone"], help=", ".join(CASES))
    parser.add_argument("--data", type=Path, default=Path("../shared/data/ct"))
    parser.add_argument("--methods", default="tv,mbir")
    parser.add_argument("--mbirtorch", nargs="?", const="auto", metavar="COMPILE_MODE")
    arguments = parser.parse_args()
    for name in arguments.cases:
        case = CASES[name](arguments.data)
        given = (case.samples, case.geometry)
        print(name)
        measure(case, "fbp, hann", partial(tomolith.fbp, *given, flats=case.photons, filter="hann"))
        for method in filter(None, arguments.methods.split(",")):
            measure(case, method, partial(tomolith.solve, *given, method, flats=case.photons))
        if arguments.mbirtorch and case.geometry.beam == "fan":
            measure(case, "mbirtorch", peer(case, arguments.mbirtorch))


if __name__ == "__main__":
    main()
