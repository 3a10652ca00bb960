"""The geometries of real scanners that the benchmarks time. Lengths are in mm."""

from typing import Any

import numpy as np
from tomolith import Geometry


def turn(views: int, degrees: float = 360) -> Any:
    return np.linspace(0, np.deg2rad(degrees), views, endpoint=False)


def cone(angles: Any, rows: int, columns: int, *lengths: float, **more: Any) -> Geometry:
    """The lengths are source-axis, source-detector and the pitch."""
    placed = dict(zip(("source_axis_mm", "source_detector_mm", "pitch_mm"), lengths, strict=True))
    return Geometry(angles, columns, **{"beam": "cone", "rows": rows, **placed, **more})


def helix() -> Geometry:
    """Four turns that rise by 34 mm each."""
    vectors = cone(turn(1152), 64, 736, 595, 1085.6, 1.2).to_vectors().reshape(-1, 4, 3)
    vectors = np.tile(vectors, (4, 1, 1))
    vectors[:, :2, 2] += np.linspace(-68, 68, len(vectors))[:, None]
    return Geometry.from_vectors(
        vectors.reshape(-1, 12), 64, 736, size=512, slices=200, voxel_mm=0.8
    )


def mayo(pitch: float = 0.9, spots: str = "", turns: float = 10, **grid: Any) -> Geometry:
    """A clinical helix, whose beam is 38.4 mm high. `spots` has x for a focal spot that flies in
    the plane, and z for one that flies along the axis. Each doubles the views."""
    across = [-0.39, 0.39] if "x" in spots else [0]
    levels = [(0, 0), (-5.45, -0.66)] if "z" in spots else [(0, 0)]
    cycle = [(x, along, z) for along, z in levels for x in across]
    views = round(1152 * turns) * len(cycle)
    shifts = np.resize(cycle, (views, 3)) if spots else None
    return cone(
        turn(views, 360 * turns), 64, 736, 595, 1085.6, 1.2858, row_pitch_mm=1.0947,
        detector="curved", spot_shifts_mm=shifts,
        **{"size": 512, "slices": 400, "voxel_mm": 0.8, **grid},
    ).helix(38.4 * pitch)  # fmt: skip


def laminography() -> Geometry:
    """The beam is tipped by 30 degrees out of the plane of the slices."""
    angles, tip = turn(720), np.deg2rad(30)
    at_rest = cone(angles[:1], 512, 512, 500, 1000, 2).to_vectors().reshape(4, 3)
    x, y, z = at_rest.T
    y, z = y * np.cos(tip) - z * np.sin(tip), y * np.sin(tip) + z * np.cos(tip)
    cosine, sine = np.cos(angles)[:, None], np.sin(angles)[:, None]
    vectors = np.stack([x * cosine - y * sine, x * sine + y * cosine, z + 0 * sine], axis=2)
    return Geometry.from_vectors(
        vectors.reshape(-1, 12), 512, 512, size=512, slices=128, voxel_mm=1
    )


def wide(columns: int, views: int, slices: int) -> Geometry:
    return Geometry(turn(views, 180), columns, rows=slices)


def carm(size: int) -> Geometry:
    grid = {"size": size, "slices": size, "voxel_mm": 256 / size}
    return cone(turn(496, 200), 960, 1248, 785, 1200, 0.308, **grid)


LAB_2000 = cone(turn(3142), 2000, 2000, 80, 800, 0.2)

SHAPES = {
    "lab": cone(turn(1571), 1000, 1000, 80, 800, 0.4),
    "carm-512": carm(512),
    "carm-256": carm(256),
    "radiotherapy": cone(
        turn(895), 768, 1024, 1000, 1500, 0.388, center_column=120, size=512, slices=180,
        voxel_mm=0.9,
    ),
    "cone-256": cone(turn(361), 256, 384, 500, 1000, 2, size=256),
    "cone-256-leaning": cone(turn(361), 256, 384, 500, 1000, 2, size=256, lean_rad=0.01),
    "helix": helix(),
    "mayo": mayo(),
    "mayo-flying": mayo(spots="z"),
    "laminography": laminography(),
    "wide-2048": wide(2048, 1800, 128),
    "wide-4096": wide(4096, 3601, 64),
    "wide-8192": wide(8192, 7201, 16),
    "wide-2560x8": wide(2560, 1801, 8),
    "wide-2560x1": wide(2560, 1801, 1),
    "fan-256x4": cone(turn(360), 4, 384, 500, 1000, 2, beam="fan", size=256),
    "fan-clinical-x1": cone(
        turn(2304), 1, 736, 595, 1085.6, 1.2858, beam="fan", size=512, voxel_mm=0.7
    ),
}  # fmt: skip
