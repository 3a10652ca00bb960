"""Finding the rotation axis from the projections."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._contents import Scan
from ._correction import line_integrals
from ._geometry import Geometry
from ._library import invoke, lib, struct, warn
from ._scans import expect_projections, unpacked
from ._sites import HOST, Array, site_of

#: A column in place of the geometry's center_column, or "auto" for what `find_axis()` gives.
Center = float | Literal["auto"] | None

# So much of a scan decides the axis.
_MOST_VIEWS, _MOST_ROWS, _MOST_CONE_ROWS, _VIEWS_AT_ONCE = 720, 8, 48, 16
_DOUBTFUL_MISMATCH = {"parallel": 0.2, "fan": 0.2, "cone": 0.35}


@dataclass(frozen=True)
class Axis:
    """Where the axis is seen. Errors are standard errors, and 0 if they were not estimated.

    mismatch  of opposite rays: 0 if identical, 1 if unrelated
    reversed  a fan or cone scan whose rays match only with every angle negated
    lean_rad  None unless a cone beam shows it
    geometry  the given one, with all this applied
    """

    center_column: float
    column_error: float
    mismatch: float
    reversed: bool
    lean_rad: float | None
    lean_error_rad: float
    geometry: Geometry


def _sample(
    projections: Array, picked: tuple[slice, slice], binned: int, **levels: Array | None
) -> NDArray[Any]:
    """The line integrals of some views and rows, with every `binned` rows averaged."""
    views, rows = picked
    frames = {name: HOST.adopt(it) for name, it in levels.items() if it is not None}
    if len(projections.shape) == 2:
        return np.asarray(line_integrals(HOST.adopt(projections[views]), **frames))[:, None]
    for name, frame in frames.items():
        if frame.shape[-2:] == tuple(projections.shape[1:]):
            frame = frame[..., rows, :]
            frames[name] = frame.mean(axis=0) if frame.ndim == 3 else frame
    chosen, pieces = projections[views, rows], []
    for first in range(0, len(chosen), _VIEWS_AT_ONCE):
        piece = line_integrals(HOST.adopt(chosen[first : first + _VIEWS_AT_ONCE]), **frames)
        pieces.append(piece.reshape(len(piece), -1, binned, piece.shape[2]).mean(axis=2))
    return np.concatenate(pieces)


def find_axis(
    projections: Array | Scan,
    geometry: Geometry | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    keep_lean: bool = False,
) -> Axis:
    """Matches opposite rays, on the host. The arrays are those of `fbp()`, and the views must cover
    about a half turn or more. With `keep_lean`, a cone beam's lean is the geometry's."""
    given, geometry, flats, darks = unpacked(projections, geometry, flats, darks)
    given = site_of(given).adopt(given)
    shape = tuple(given.shape)
    expect_projections(geometry, shape)
    if geometry.angles_rad is None:
        raise ValueError("the axis cannot be found in a geometry of vectors")
    rows, views = math.prod(shape[1:-1]), slice(None, None, -(-shape[0] // _MOST_VIEWS))
    if geometry.beam == "cone":
        binned = -(-rows // _MOST_CONE_ROWS)
        picked = slice(0, rows // binned * binned)
    else:
        binned, step = 1, -(-rows // _MOST_ROWS)
        picked = slice(step // 2, None, step)
    integrals = HOST.read(_sample(given, (views, picked), binned, flats=flats, darks=darks))
    sparse = geometry.replace(angles_rad=geometry.angles_rad[views])
    scan, _ = sparse._structs(None if geometry.beam == "cone" else integrals.shape[1])
    options = struct("tl_ct_axis_options", binned_rows=binned, keeps_lean=keep_lean)
    found = struct("tl_ct_center")
    invoke(lib.tl_ct_find_axis, scan, integrals.struct(), options, found)
    lean_rad = found.lean_rad if found.knows_lean else None
    applied = geometry.replace(
        center_column=found.column,
        lean_rad=geometry.lean_rad if lean_rad is None else lean_rad,
        angles_rad=-geometry.angles_rad if found.reversed else geometry.angles_rad,
    )
    matched = (found.column, found.column_error, found.mismatch, bool(found.reversed))
    return Axis(*matched, lean_rad, found.lean_error_rad, applied)


def centered(
    geometry: Geometry, center: Center, projections: Array, flats: Array, darks: Array
) -> Geometry:
    if center is None:
        return geometry
    if isinstance(center, str):
        if center != "auto":
            raise ValueError(f'center must be a column or "auto", not {center!r}')
        axis = find_axis(projections, geometry, flats=flats, darks=darks, keep_lean=True)
        if axis.reversed:
            warn("opposite rays match only with the angles negated")
        elif axis.mismatch > _DOUBTFUL_MISMATCH[geometry.beam]:
            warn(f"the axis in column {axis.center_column:.2f} is doubtful")
        center = axis.center_column
    return geometry.replace(center_column=center)
