"""Phantoms made of ellipsoids, whose projections have a closed form."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import Geometry
from ._library import ffi, invoke, lib
from ._sites import HOST


@dataclass(frozen=True)
class Ellipsoid:
    """Attenuations add where ellipsoids overlap."""

    attenuation_per_mm: float
    center_mm: tuple[float, float, float]  #: x, y, z; z is up
    radii_mm: tuple[float, float, float]  #: math.inf for z makes a cylinder
    turn_rad: float = 0.0  #: about z, from x toward y

    def __post_init__(self) -> None:
        for name in ("center_mm", "radii_mm"):
            object.__setattr__(self, name, values := tuple(map(float, getattr(self, name))))
            if len(values) != 3:
                raise ValueError(f"{name} needs x, y and z, not {values}")


def _parts(phantom: Iterable[Ellipsoid]) -> tuple[Any, int]:
    parts = ffi.new("tl_ellipsoid[]", [astuple(part) for part in phantom])
    return parts, len(parts)


def project_phantom(phantom: Iterable[Ellipsoid], geometry: Geometry) -> NDArray[np.float32]:
    """Exact line integrals, of the geometry's `projection_shape`."""
    made = np.empty(geometry.projection_shape, np.float32)
    view = HOST.describe(made if made.ndim == 3 else made[:, None])
    invoke(lib.tl_phantom_project, *_parts(phantom), geometry._structs()[0], 0, view.struct())
    return made


def draw_phantom(phantom: Iterable[Ellipsoid], geometry: Geometry) -> NDArray[np.float32]:
    """The attenuation at the voxels' centers, of the geometry's `volume_shape`."""
    made = np.empty(geometry.volume_shape, np.float32)
    view = HOST.describe(made if made.ndim == 3 else made[None])
    invoke(lib.tl_phantom_draw, *_parts(phantom), *geometry._structs(), 0, view.struct())
    return made
