"""Small scans with known answers."""

import numpy as np
import tomolith as tl

TURN = np.linspace(0, 2 * np.pi, 96, endpoint=False)
FAN = {"beam": "fan", "pitch_mm": 1.5, "source_axis_mm": 120, "source_detector_mm": 180}
GEOMETRIES = {
    "parallel": tl.Geometry(TURN / 2, 48, rows=3),
    "flat": tl.Geometry(TURN, 48, rows=3, center_column=24.2, **FAN),
    "curved": tl.Geometry(TURN, 48, rows=3, detector="curved", **FAN),
    "cone": tl.Geometry(TURN, 48, rows=20, slices=12, **FAN | {"beam": "cone"}),
}
PHANTOM = [
    tl.Ellipsoid(0.02, (2, -1, 0), (17, 15, 30)),
    tl.Ellipsoid(0.02, (8, 5, 2), (5, 5, 5)),
]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def error(found, wanted):
    assert found.shape == wanted.shape
    return np.linalg.norm((found - wanted).ravel()) / np.linalg.norm(wanted.ravel())
