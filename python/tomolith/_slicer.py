"""Slices of any spacing and thickness in parallel and fan beam."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._geometry import Geometry, expect_geometry
from ._library import invoke, lib, struct
from ._plans import Plan, PlanOptions
from ._sites import Array, site_of
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Slicer(Plan):
    """A plan that averages line integrals [view][row][column] into [view][slice][column], for the
    geometry's `slice_spacing_mm` and `slice_thickness_mm`. Other plans take the result with the
    geometry `sliced`, as in `fbp(slicer(integrals), slicer.sliced)`."""

    _stem = "slicer"

    def __init__(self, geometry: Geometry, **options: Unpack[PlanOptions]) -> None:
        self._geometry = expect_geometry(geometry)
        if geometry.beam == "cone" or geometry.rows is None:
            raise ValueError("a slicer needs a parallel or fan beam with rows")
        super().__init__(**options)
        scan, grid = geometry._resolve()
        self.sliced = geometry.replace(
            rows=grid.slices,
            row_pitch_mm=grid.slice_spacing_mm * lib.tl_ct_magnification(scan) or scan.row_pitch_mm,
            slice_spacing_mm=None,
            slice_thickness_mm=None,
        )

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_plan_options", **common)
        invoke(lib.tl_slicer_create, context, *self._geometry._structs(), options, made)

    def __call__(self, integrals: Array, *, out: Array | None = None) -> Array:
        site = site_of(integrals)
        source = site.read(integrals, "float32")
        if source.shape != (wanted := self._geometry.projection_shape):
            raise ValueError(f"the integrals have shape {source.shape}, but must have {wanted}")
        sinograms, target = site.output(out, self.sliced.projection_shape, source)
        self._run(site, (), lib.tl_slicer_run, source.struct(), 0, target.struct(), 0)
        return sinograms
