#!/usr/bin/env python3
"""Compares `tomolith ct --paganin` with Algotom's filter, as the volumes that come of each.

Needs the PyPI package algotom. Its `fresnel_filter` is Paganin's filter with `dim=2` and
`apply_log=False`. It pads its window along with the image, which strengthens the filter by the
square of the padded size over the size. So it runs twice: on views padded beforehand, and as it is.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from algotom.prep.filtering import fresnel_filter

Array = np.ndarray[Any, Any]
SIZE, VIEWS, PIXEL, ENERGY, DISTANCE, DELTA_BETA = 256, 120, 0.002, 20, 50, 500
RADIUS, MU, PAD, FINE = 0.18, 0.5, 150, 4
STRENGTH = np.pi * 1.239842e-6 / ENERGY * DISTANCE


def propagated_ball() -> Array:
    """A view of a homogeneous ball on the axis, by Fresnel propagation on a finer grid."""
    steps = (np.arange(SIZE * FINE) - (SIZE * FINE - 1) / 2) * PIXEL / FINE
    thickness = 2 * np.sqrt(np.maximum(RADIUS**2 - steps**2 - steps[:, None] ** 2, 0))
    spectrum = np.fft.fft2(np.exp(-MU * thickness / 2 * (1 + 1j * DELTA_BETA)))
    squared = np.fft.fftfreq(SIZE * FINE, PIXEL / FINE) ** 2
    wave = np.fft.ifft2(spectrum * np.exp(-1j * STRENGTH * (squared + squared[:, None])))
    return np.asarray((np.abs(wave) ** 2).reshape(SIZE, FINE, SIZE, FINE).mean((1, 3)))


def algotom(view: Array, pads_itself: bool) -> Array:
    ratio = STRENGTH * DELTA_BETA / PIXEL**2
    if pads_itself:
        return np.asarray(fresnel_filter(view, ratio, dim=2, pad=PAD, apply_log=False))
    padded = fresnel_filter(np.pad(view, PAD, mode="edge"), ratio, dim=2, pad=0, apply_log=False)
    return np.asarray(padded[PAD:-PAD, PAD:-PAD])


def reconstruct(program: Path, views: Array, *flags: str) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/views.npy", views.astype(np.float32))
        command = [str(program), "ct", f"{folder}/views.npy", "-o", f"{folder}/volume.npy"]
        command += ["--values=transmission", f"--pixel={PIXEL}", f"--center={(SIZE - 1) / 2}"]
        subprocess.run([*command, "--precision=exact", "--quiet", *flags], check=True)
        return np.asarray(np.load(f"{folder}/volume.npy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/tomolith"))
    program = parser.parse_args().program
    views = np.random.default_rng(0).poisson(1e4 * propagated_ball(), (VIEWS, SIZE, SIZE)) / 1e4
    flags = f"--paganin={DELTA_BETA}", f"--energy={ENERGY}", f"--distance={DISTANCE}"
    volumes = {"Tomolith": reconstruct(program, views, *flags)}
    for name, pads_itself in ("Algotom, padded beforehand", False), ("Algotom's padding", True):
        volumes[name] = reconstruct(program, np.stack([algotom(it, pads_itself) for it in views]))
    squared = ((np.arange(SIZE) - (SIZE - 1) / 2) * PIXEL) ** 2
    plane = squared + squared[:, None]
    truth, field = MU * (plane + squared[:, None, None] < RADIUS**2), plane < squared[0]
    print(f"{'relative L2 difference':28} {'from Tomolith':>14} {'from the ball':>14}")
    for name, volume in volumes.items():
        misses = (
            np.linalg.norm((volume - other)[:, field]) / np.linalg.norm(other[:, field])
            for other in (volumes["Tomolith"], truth)
        )
        print(f"{name:28}", *(f"{miss:14.2e}" for miss in misses))


if __name__ == "__main__":
    main()
