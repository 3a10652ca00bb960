"""Forward projection and its exact adjoint."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._calls import Progress
from ._geometry import Geometry
from ._library import ffi, invoke, lib, struct
from ._plans import PlanOptions
from ._scans import CTPlan, expect_projections, plan_for
from ._sites import Array, Site, site_of
from ._views import Shape, View

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator
    from typing_extensions import Unpack


class Projector(CTPlan):
    """A plan for `project()` and `backproject()`. `views` picks the views that the projections
    hold, as in slice(2, None, 8)."""

    _stem = "projector"

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_plan_options", **common)
        invoke(lib.tl_projector_create, context, *self._geometry._structs(*size), options, made)

    def _pick(self, views: slice | None) -> tuple[int, Any]:
        if views is None:
            return self._views, ffi.NULL
        picked = range(self._views)[views] if isinstance(views, slice) else range(0)
        if not picked or picked.step < 1:
            raise ValueError(f"views must be a rising slice that is not empty, not {views}")
        return len(picked), ffi.new("tl_view_range *", (picked.start, len(picked), picked.step))

    def _project(
        self, site: Site, volume: View, scan: View, views: Any = ffi.NULL, progress: Any = None
    ) -> None:
        call = (lib.tl_projector_forward, volume.struct(), views, scan.struct())
        self._run(site, scan.shape[1:2], *call, progress=progress)

    def _backproject(
        self, site: Site, scan: View, volume: View, views: Any = ffi.NULL, progress: Any = None
    ) -> None:
        call = (lib.tl_projector_adjoint, scan.struct(), views, volume.struct())
        self._run(site, scan.shape[1:2], *call, progress=progress)

    def forward(
        self,
        volume: Array,
        *,
        views: slice | None = None,
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        count, picked = self._pick(views)
        site, source, projections, target = self._from_volume(volume, out, count)
        self._project(site, source, target, picked, progress)
        return projections

    __call__ = forward

    def adjoint(
        self,
        projections: Array,
        *,
        views: slice | None = None,
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        count, picked = self._pick(views)
        site = site_of(projections)
        source = site.read(projections, "float32")
        expect_projections(self._geometry, source.shape, count)
        volume, target = self._volume_for(site, out, source.shape, source)
        if len(source.shape) == 2:
            source = source.with_axis(1)
        self._backproject(site, source, target, picked, progress)
        return volume

    def as_linear_operator(self) -> LinearOperator:
        """For SciPy, from the flattened `volume_shape` of the geometry to its `projection_shape`.
        Krylov methods want a plan with precision="exact"."""
        from scipy.sparse.linalg import LinearOperator

        volume, scan = self._geometry.volume_shape, self._geometry.projection_shape
        return LinearOperator(
            (math.prod(scan), math.prod(volume)),
            matvec=lambda values: self.forward(np.asarray(values).reshape(volume)).ravel(),
            rmatvec=lambda values: self.adjoint(np.asarray(values).reshape(scan)).ravel(),
            dtype=np.float32,
        )


def project(
    volume: Array,
    geometry: Geometry,
    *,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[PlanOptions],
) -> Array:
    """The line integrals [view][row][column] of a volume [slice][line][column] in 1/mm, or the
    sinogram [view][column] of one slice."""
    plan = plan_for(Projector, volume, geometry, **options)
    return plan.forward(volume, out=out, progress=progress)


def backproject(
    projections: Array,
    geometry: Geometry,
    *,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[PlanOptions],
) -> Array:
    """The adjoint of `project()`. For a reconstruction, see `fbp()`."""
    plan = plan_for(Projector, projections, geometry, **options)
    return plan.adjoint(projections, out=out, progress=progress)
