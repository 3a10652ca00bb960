"""Iterative reconstruction."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._axis import Center, centered
from ._calls import Progress
from ._fbp import Filter
from ._geometry import Geometry
from ._library import invoke, lib, struct
from ._plans import PlanOptions, split
from ._scans import CTPlan, Samples, expect_projections
from ._sites import Array, site_of
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sirt", "sart", "cgls", "mlem", "tv"]
#: "auto" is zero, but FBP for TV and for cone beam. An array is a volume to go on from.
Start = Literal["auto", "zero", "fbp"] | Array


class SolverOptions(PlanOptions, total=False):
    """What is left out is chosen to suit the method."""

    iterations: int  #: the most
    tolerance: float  #: stops once an iteration changes the residual by less than this share
    nonnegative: bool
    tv_weight: float  #: by default from the size and the noise of the integrals
    subsets: int  #: for SART
    filter: Filter  #: of a start from FBP
    object_width: float  #: in fields of view, from 1 to 8
    grid_holds_object: bool  #: nothing lies outside the grid, so it is not extended


_EACH_RUN = ("iterations", "tolerance", "nonnegative", "tv_weight")


@dataclass(frozen=True)
class SolverReport:
    """In parallel and fan beam each slice is a problem; in cone beam the volume is one."""

    iterations: int  #: the most that a problem took
    residual: float  #: |Ax - b| / |b|
    converged: int  #: problems that met the tolerance
    exhausted: int  #: problems that ran out of iterations


class Solver(CTPlan):
    """A plan for iterative reconstruction; see `solve()`."""

    _stem = "solver"
    _always_waits = True

    def __init__(
        self, geometry: Geometry, method: Method = "sirt", **options: Unpack[SolverOptions]
    ) -> None:
        common, settings = split(options, SolverOptions)
        common.setdefault("precision", "exact" if method == "cgls" else "fast")
        super().__init__(geometry, **common)
        self._each_run = {name: settings.pop(name, None) for name in _EACH_RUN}
        self._settings = settings | {"method": method}
        if self._each_run["iterations"] == 0:
            raise ValueError("iterations must be at least 1")
        struct("tl_solver_options", **self._settings)
        struct("tl_solver_settings", **self._each_run)

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_solver_options", **self._settings, **common)
        rows, options.start = size
        invoke(lib.tl_solver_create, context, *self._geometry._structs(rows), options, made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return size[0] <= planned[0] and size[1] == planned[1]

    def _kernel(self, handle: Any) -> tuple[Any, int]:
        report = self._report("tl_solver_report")
        return report.kernel, report.basis

    @property
    def report(self) -> SolverReport:
        """Of the last call; from a progress function, of the batch under way."""
        it = self._report("tl_solver_report")
        counts = (it.converged, it.exhausted)
        if self._is_running:
            return SolverReport(it.batch_iterations, it.batch_residual, *counts)
        return SolverReport(it.iterations, it.residual_norm / (it.data_norm or 1), *counts)

    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        hardening: Sequence[float] | None = None,
        start: Start = "auto",
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        site = site_of(projections)
        samples = Samples(site, projections, flats, darks, hardening)
        expect_projections(self._geometry, samples.shape)
        volume, view = self._volume_for(site, out, samples.shape, *samples.views)
        if not isinstance(start, str):
            given = site.adopt(start, "float32")
            if tuple(given.shape) != (shape := tuple(volume.shape)):
                raise ValueError(f"start has shape {tuple(given.shape)}, and the volume {shape}")
            volume = site.assign(volume, given)
            view, start = site.describe(volume).laid_out(view.shape, view.strides), "volume"
        elif start == "volume":
            raise ValueError("start must be auto, zero, fbp or an array")
        size = (samples.rows, struct("tl_solver_options", start=start).start)
        settings = struct("tl_solver_settings", **self._each_run)
        with self._lock:
            arguments = (samples.struct, 0, view.struct(), settings)
            self._run(site, size, lib.tl_solver_run, *arguments, progress=progress)
            if lost := self._report("tl_solver_report").overflowed:
                warnings.warn(f"{lost} problems overflowed float32; scale the data", stacklevel=2)
        return volume


def solve(
    projections: Array,
    geometry: Geometry,
    method: Method = "sirt",
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    hardening: Sequence[float] | None = None,
    center: Center = None,
    start: Start = "auto",
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[SolverOptions],
) -> Array:
    """Reconstructs by iteration, for any geometry. The arrays are those of `fbp()`."""
    plan = Solver(centered(geometry, center, projections, flats, darks), method, **options)
    arrays = {"flats": flats, "darks": darks, "start": start, "out": out}
    return plan(projections, hardening=hardening, progress=progress, **arrays)
