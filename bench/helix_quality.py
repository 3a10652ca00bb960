#!/usr/bin/env python3
"""Measures helical FBP against closed-form phantoms in the `mayo` geometry.

Needs `tomolith` on PYTHONPATH, and for the row `leap` a GPU, PyTorch and leapct. Each scan is only
as long as its slices need. Where sharpness counts, a pixel is the mean of several rays.
"""

import argparse
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import tomolith
from scanner_peers import leap_model
from scanner_shapes import mayo
from tomolith import Ellipsoid, Geometry

WATER = 0.0192  # 1/mm
PITCHES = (0.6, 1.0, 1.4)
INSERTS = (-1000, -500, -100, 6, 100, 500, 1000)  # HU
PLACES = [(110 * np.cos(k), 110 * np.sin(k)) for k in np.arange(7) * 2 * np.pi / 7]


def part(hounsfield: float, center: Any, x: float, y: float, z: float) -> Ellipsoid:
    return Ellipsoid(WATER * hounsfield / 1000, center, (x, y, z))


def short(pitch: float, spots: str = "", **grid: Any) -> Geometry:
    """A scan that fully covers the grid, with a quarter-column offset."""
    length = grid["slices"] * grid.get("slice_spacing_mm", grid["voxel_mm"])
    return mayo(pitch, spots, (length + 48) / (38.4 * pitch) + 0.2, center_column=367.75, **grid)


def measured(phantom: list[Ellipsoid], geometry: Geometry, rows: int = 1, columns: int = 1) -> Any:
    """Each pixel is the mean of rows x columns rays."""
    total = np.zeros(geometry.projection_shape, np.float32)
    for row, column in product(range(rows), range(columns)):
        moved = geometry.replace(
            center_row=(total.shape[1] - 1) / 2 + (row + 0.5) / rows - 0.5,
            center_column=367.75 + (column + 0.5) / columns - 0.5,
        )
        total += tomolith.project_phantom(phantom, moved)
    total /= rows * columns
    return total


def in_hounsfield(scan: Any, geometry: Geometry) -> Any:
    return 1000 * (tomolith.fbp(scan, geometry) / WATER - 1)


def distances(geometry: Geometry, x: float = 0, y: float = 0) -> Any:
    """Of a slice's voxels from a point, which counts from the volume's middle."""
    assert geometry.voxel_mm
    size = geometry.volume_shape[-1]
    steps = (np.arange(size) - (size - 1) / 2) * geometry.voxel_mm
    return np.hypot(steps - x, steps[:, None] + y)


def half_width(profile: Any, step: float) -> float:
    """The full width at half maximum."""
    peak, places = int(profile.argmax()), np.arange(len(profile))
    over = np.flatnonzero(profile >= profile[peak] / 2)
    rise, fall = slice(over[0] - 1, over[0] + 1), slice(over[-1] + 1, over[-1] - 1, -1)
    left, right = (np.interp(profile[peak] / 2, profile[it], places[it]) for it in (rise, fall))
    return float((right - left) * step)


def body() -> list[Ellipsoid]:
    """A water cylinder of 400 mm, with inserts that are 36 mm wide and 80 mm long."""
    rods = [part(value, (*at, 0), 18, 18, 40) for value, at in zip(INSERTS, PLACES, strict=True)]
    return [part(1000, (0, 0, 0), 200, 200, 1e6), *rods]


def values() -> None:
    for pitch in PITCHES:
        geometry = short(pitch, slices=48, voxel_mm=0.8)
        volume = in_hounsfield(measured(body(), geometry), geometry)
        is_water = distances(geometry) < 195
        for place in PLACES:
            is_water &= distances(geometry, *place) > 22
        blocks = volume.reshape(48, 32, 16, 32, 16).mean((2, 4))
        water = blocks[:, is_water.reshape(32, 16, 32, 16).all((1, 3))]
        means = np.array([volume[:, distances(geometry, *it) < 10].mean(1) for it in PLACES])
        errors = abs(means - np.array(INSERTS)[:, None]).max(1)
        print(f"pitch {pitch}: water within {abs(water).max():.2f} HU; inserts", end=" ")
        print(*(f"{it} +- {miss:.2f}" for it, miss in zip(INSERTS, errors, strict=True)), sep=", ")


def slice_profile() -> None:
    for pitch, spots in product(PITCHES, ("", "z")):
        widths = []
        for x in (0, 150):
            grid = {"size": 1, "slices": 41, "voxel_mm": 0.8, "slice_spacing_mm": 0.05}
            geometry = short(pitch, spots, volume_center_mm=(x, 0, 0), **grid)
            scan = measured([part(1000, (x, 0, 0), 3, 3, 0.05)], geometry, rows=6)
            widths.append(half_width(tomolith.fbp(scan, geometry)[:, 0, 0], 0.05))
        print(f"pitch {pitch}, spots {spots!r}: slice width {widths[0]:.2f} mm,", end=" ")
        print(f"and {widths[1]:.2f} mm at 150 mm from the axis")


def resolution() -> None:
    """The wire is the same in all rows, so a few tall ones serve."""
    for spots, x in product(("", "x"), (10, 150)):
        grid = {"size": 128, "slices": 1, "voxel_mm": 0.05, "volume_center_mm": (x, 0, 0)}
        geometry = short(1, spots, **grid).replace(rows=4, row_pitch_mm=16 * 1.0947)
        scan = measured([part(1000, (x, 0, 0), 0.08, 0.08, 1e6)], geometry, columns=16)
        spread = tomolith.fbp(scan, geometry)[0].sum(0)
        transfer = abs(np.fft.rfft(spread, 2000))
        limit = np.argmax(transfer < 0.1 * transfer[0]) / (2000 * 0.005)
        print(f"spots {spots!r}, {x} mm from the axis: radial line spread", end=" ")
        print(f"{half_width(spread, 0.05):.2f} mm, 10% transfer at {limit:.1f} cycles/cm")


def windmill() -> None:
    ball = part(1000, (60, 0, 0), 16, 16, 16)
    for pitch, spots in product(PITCHES, ("", "z")):
        grid = {"size": 160, "slices": 60, "voxel_mm": 0.6, "volume_center_mm": (60, 0, 0)}
        geometry = short(pitch, spots, **grid)
        volume = in_hounsfield(measured([ball], geometry, rows=3), geometry) + 1000
        ring = volume[:, abs(distances(geometry) - 30) < 10]
        print(f"pitch {pitch}, spots {spots!r}: {np.sqrt((ring**2).mean(1)).max():.1f} HU rms")


def leap() -> None:
    import torch

    geometry = short(1, slices=48, voxel_mm=0.8)
    scan = measured(body(), geometry)
    ours, exact = (tomolith.fbp(scan, geometry, precision=it) for it in ("fast", "exact"))
    theirs = torch.zeros(ours.shape, device="cuda")
    leap_model(geometry).FBP(torch.from_numpy(scan[:, ::-1].copy()).cuda(), theirs)
    inside = distances(geometry) < 195
    for name, other in (("LEAP", theirs.cpu().numpy()[::-1, ::-1]), ("exact", exact)):
        apart = 1000 / WATER * (ours - other)
        means = [apart[:, distances(geometry, *it) < 10].mean() for it in [(0, 0), *PLACES]]
        print(f"from {name}: {np.sqrt((apart[:, inside] ** 2).mean()):.2f} HU rms,", end=" ")
        print(f"and at most {max(map(abs, means)):.2f} HU in the means of water and the inserts")


ROWS: dict[str, Callable[[], None]] = {
    it.__name__: it for it in (values, slice_profile, resolution, windmill, leap)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS)[:-1], help=", ".join(ROWS))
    for row in parser.parse_args().rows:
        print(f"{row}:", flush=True)
        ROWS[row]()


if __name__ == "__main__":
    main()
