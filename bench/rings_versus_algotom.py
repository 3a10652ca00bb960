#!/usr/bin/env python3
"""Compares the slices that come of `tomolith ct --rings` and of Algotom's `remove_all_stripe`.

Needs the PyPI package algotom. Each slice is also compared with that of the scan without stripes.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from algotom.prep.removal import remove_all_stripe

Array = np.ndarray[Any, Any]
VIEWS, COLUMNS, PHOTONS = 400, 640, 2e4
RANDOM = np.random.default_rng(0)
# Discs, as x, y, radius and attenuation.
PORES = [(*RANDOM.uniform(-170, 170, 2), RANDOM.uniform(5, 25), -0.0015) for _ in range(60)]
OBJECTS = {
    "foam": [(9, -5, 270, 0.002), *PORES],
    "rods": [(110, 50, 80, 0.002), (-115, 90, 50, 0.003), (-25, -140, 40, 0.004)],
}


def transmission(discs: Any) -> Array:
    angles = np.linspace(0, np.pi, VIEWS, endpoint=False)[:, None]
    integrals = np.zeros((VIEWS, COLUMNS))
    for x, y, radius, mu in discs:
        miss = x * np.cos(angles) + y * np.sin(angles) - np.arange(COLUMNS) + (COLUMNS - 1) / 2
        integrals += 2 * mu * np.sqrt(np.maximum(radius**2 - miss**2, 0))
    return np.asarray(np.exp(-integrals) * RANDOM.normal(1, PHOTONS**-0.5, integrals.shape))


def with_stripes(clean: Array) -> dict[str, Array]:
    small = clean * RANDOM.normal(1, 0.01, COLUMNS)
    large, dead = small.copy(), small.copy()
    large[:, 180:195] *= 0.9
    large *= 1 - 0.15 * np.exp(-(((np.arange(COLUMNS) - 400) / 7) ** 2))
    dead[:, 250:252] = 0.8
    dead[:, 430] *= RANDOM.uniform(0.5, 1.5, VIEWS)
    return {"none": clean, "small": small, "small, large": large, "small, dead": dead}


def slice_of(program: Path, sinogram: Array, *flags: str) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        scan, image = Path(folder, "scan.npy"), Path(folder, "slice.npy")
        np.save(scan, sinogram.astype(np.float32))
        exactly = ["--values=transmission", "--precision=exact", "--object-width=1"]
        exactly.append(f"--center={(COLUMNS - 1) / 2}")
        subprocess.run([program, "ct", scan, "-o", image, "--quiet", *exactly, *flags], check=True)
        return np.asarray(np.load(image))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/tomolith"))
    program = parser.parse_args().program
    row = "{:<7}{:<14}{:>10}{:>10}{:>10}{:>10}"
    print("Relative L2 errors, and how far apart the two are")
    print(row.format("object", "stripes", "left in", "Algotom", "Tomolith", "apart"))
    for name, discs in OBJECTS.items():
        sinograms = with_stripes(transmission(discs))
        truth = slice_of(program, sinograms["none"])
        for kind, sinogram in sinograms.items():
            theirs = slice_of(program, remove_all_stripe(sinogram.astype(np.float32)))
            ours = slice_of(program, sinogram, "--rings", "--ring-width=21,51")
            misses = (
                slice_of(program, sinogram) - truth,
                theirs - truth,
                ours - truth,
                ours - theirs,
            )
            cells = (f"{np.linalg.norm(miss) / np.linalg.norm(truth):.4f}" for miss in misses)
            print(row.format(name, kind, *cells), flush=True)
    beamline = RANDOM.normal(1, 0.01, (1800, 2048)).astype(np.float32)
    start = time.process_time()
    remove_all_stripe(beamline)
    print(f"Algotom takes {time.process_time() - start:.2f} s of one core for 1,800 x 2,048")


if __name__ == "__main__":
    main()
