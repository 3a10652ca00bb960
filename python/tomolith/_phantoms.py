"""Phantoms made of ellipsoids, whose projections have a closed form."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import Geometry, expect_geometry, point
from ._library import ffi, invoke, lib
from ._sites import HOST


@dataclass(frozen=True)
class Ellipsoid:
    """Attenuations add where ellipsoids overlap. Points are (x, y, z) with z up, an infinite radius
    in z makes a cylinder, and the turn is about z, from x toward y."""

    attenuation_per_mm: float
    center_mm: tuple[float, float, float]
    radii_mm: tuple[float, float, float]
    turn_rad: float = 0.0

    def __post_init__(self) -> None:
        for name in ("center_mm", "radii_mm"):
            vars(self)[name] = point(name, getattr(self, name))


def _parts(phantom: Iterable[Ellipsoid]) -> tuple[Any, int]:
    parts = ffi.new("tl_ellipsoid[]", [astuple(part) for part in phantom])
    return parts, len(parts)


def project_phantom(phantom: Iterable[Ellipsoid], geometry: Geometry) -> NDArray[np.float32]:
    """Exact line integrals, of the geometry's `projection_shape`."""
    made = np.empty(expect_geometry(geometry).projection_shape, np.float32)
    view = HOST.describe(made if made.ndim == 3 else made[:, None])
    invoke(lib.tl_phantom_project, *_parts(phantom), geometry._structs()[0], 0, view.struct())
    return made


def draw_phantom(phantom: Iterable[Ellipsoid], geometry: Geometry) -> NDArray[np.float32]:
    """The attenuation at the voxels' centers, of the geometry's `volume_shape`. Thick slices are
    means over their thickness."""
    made = np.empty(expect_geometry(geometry).volume_shape, np.float32)
    view = HOST.describe(made if made.ndim == 3 else made[None])
    invoke(lib.tl_phantom_draw, *_parts(phantom), *geometry._structs(), 0, view.struct())
    return made
