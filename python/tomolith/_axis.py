"""Finding the rotation axis from the projections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ._calls import Progress, run_on_host
from ._contents import Scan
from ._geometry import Geometry
from ._library import lib, record, struct, warn
from ._scans import Samples, amended, expect_projections, with_geometry
from ._sites import HOST, Array, holds_whole_numbers

#: A column in place of the geometry's center_column, or "auto" to find that and a cone's lean.
Center = float | Literal["auto"] | None

_LOOSEST_COLUMNS = 1.0  # the largest standard error of an axis that is of use


@dataclass(frozen=True)
class Axis:
    """Where the axis is seen. Errors are standard errors, and 0 if they were not estimated.

    mismatch  of opposite rays: 0 if identical, 1 if unrelated
    doubtful  they match poorly, or fix the column only loosely
    reversed  a fan or cone scan whose rays match only with every angle negated
    table_reversed  a helix whose rays match only with its heights running the other way
    lean_rad  None unless a cone beam shows it
    geometry  the given one, with all this applied
    """

    center_column: float
    column_error: float
    mismatch: float
    doubtful: bool
    reversed: bool
    lean_rad: float | None
    lean_error_rad: float
    geometry: Geometry
    table_reversed: bool = False


def find_axis(
    projections: Array | Scan,
    geometry: Geometry | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    beam_hardening: Sequence[float] | None = None,
    keep_column: bool = False,
    keep_lean: bool = False,
    progress: Progress | None = None,
) -> Axis:
    """Matches opposite rays as the command does, on the host. The arrays are those of `fbp()`, and
    the views must cover about a half turn, or show the whole object. What is kept is taken from
    the geometry. Whole numbers are counts, and need no flats."""
    if isinstance(projections, Scan):
        scan = amended(projections, geometry, flats, darks)
        projections, geometry, flats, darks = (
            scan.projections,
            scan.geometry,
            scan.flats,
            scan.darks,
        )
    if flats is None and holds_whole_numbers(projections):
        projections = HOST.adopt(projections)
        flats = float(np.nanmax(projections))  # the axis does not depend on the open beam
    projections, geometry = with_geometry(projections, geometry, flats)
    samples = Samples(HOST, projections, flats, darks, beam_hardening)
    expect_projections(geometry, samples.shape)
    options = struct("tl_ct_axis_options", keeps_column=keep_column, keeps_lean=keep_lean)
    rays, found = geometry._structs(samples.rows)[0], struct("tl_ct_axis")
    run_on_host(lib.tl_ct_find_axis, rays, samples.struct, options, found, progress=progress)
    angles: Array = geometry.angles_rad
    heights: Array = geometry.heights_mm
    applied = geometry.replace(
        center_column=found.center_column,
        lean_rad=found.lean_rad,
        angles_rad=2 * angles[0] - angles if found.reversed else angles,
        heights_mm=heights[0] + heights[-1] - heights if found.table_reversed else heights,
    )
    lean_rad = found.lean_rad if found.knows_lean else None
    return record(Axis, found, lean_rad=lean_rad, geometry=applied)


def centered(geometry: Geometry, center: Center, projections: Array, **levels: Any) -> Geometry:
    """As the command treats --center: a given lean is kept, and a wrong sense is mended."""
    if not isinstance(center, str):
        return geometry if center is None else geometry.replace(center_column=center)
    if center != "auto":
        raise ValueError(f'center must be a column or "auto", not {center!r}')
    axis = find_axis(projections, geometry, keep_lean=geometry.lean_rad != 0, **levels)
    if axis.reversed:
        warn("the angle steps were negated, as the rays match only with that sense of rotation")
    if axis.table_reversed:
        warn("the heights were reversed, as the rays match only with that sense of the table")
    if axis.column_error > _LOOSEST_COLUMNS:
        raise ValueError(
            f"the data fixes the axis only loosely, at column {axis.center_column:.1f} give or "
            f"take {axis.column_error:.1f}; give center=COLUMN"
        )
    if axis.doubtful:
        warn(f"the axis in column {axis.center_column:.2f} is doubtful")
    return axis.geometry
