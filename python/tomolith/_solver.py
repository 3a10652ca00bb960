"""Iterative reconstruction."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._axis import Center, centered
from ._calls import Progress, shown, with_residual
from ._contents import Scan
from ._correction import integrals_of
from ._denoiser_call import DenoiserCall, DenoiserFunction
from ._fbp import Filter
from ._geometry import Geometry
from ._jobs import Job
from ._library import expect_word, invoke, lib, number_of, record, struct, warn, word_of, words
from ._plans import PlanOptions, expect_use, split
from ._scans import (
    CTPlan,
    Hardening,
    Samples,
    amended,
    check_repairs,
    expect_projections,
    with_geometry,
)
from ._sites import Array, site_of
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sirt", "sart", "cgls", "mlem", "tv", "mbir"]
Start = Literal["auto", "zero", "fbp"] | Array


class SolverOptions(PlanOptions, total=False):
    """Keywords besides those of PlanOptions. What is left out is chosen to suit the method.

    iterations       the most
    tolerance        stops once an iteration changes the residual by less than this share; 0 never
    nonnegative      keeps voxels at 0 or above; by default, except for CGLS and a signed Scan
    weighting        "counts" trusts a dim ray as much as it transmits, as MBIR does with flats;
                     or "equal"
    air_weight       "counts" gives a ray this times its transmission as its weight, up to 1
    sharpness        of TV and MBIR: each unit halves the prior's strength (default 0)
    tv_weight        the strength itself; by default from the size and the noise of the integrals
    huber_threshold  MBIR takes smaller steps between voxels for texture, in 1/mm
    across_slices    the prior joins the slices of a parallel or fan beam; by default for MBIR
    subsets          of the views, for SART, TV and MBIR
    filter           of start="fbp"
    object_width     in fields of view, at least 1 (default)
    support          "field" (default); "volume" is faster, if the whole object is in the grid
    """

    iterations: int
    tolerance: float
    nonnegative: bool
    weighting: Literal["equal", "counts"]
    air_weight: float
    sharpness: float
    tv_weight: float
    huber_threshold: float
    across_slices: bool
    subsets: int
    filter: Filter
    object_width: float
    support: Literal["field", "volume"]


_OF_PRIOR = ("tv_weight", "huber_threshold", "air_weight")  # which the data may choose
_EACH_RUN = ("iterations", "tolerance", "nonnegative", "sharpness", *_OF_PRIOR)


@dataclass(frozen=True)
class SolverReport:
    """In parallel and fan beam each slice is a problem; in cone beam the volume is one.

    iterations        the most that a problem took
    residual          |Ax - b| / |b|
    converged         problems that met the tolerance
    exhausted         problems that ran out of iterations
    repaired_samples  since the set-up
    """

    iterations: int
    residual: float
    converged: int
    exhausted: int
    repaired_samples: int


class Solver(CTPlan):
    """A plan for iterative reconstruction; see `solve()`."""

    _stem = "solver"
    _always_waits = True

    def __init__(
        self, geometry: Geometry, method: Method = "sirt", **options: Unpack[SolverOptions]
    ) -> None:
        common, settings = split(options, SolverOptions)
        default = lib.tl_solver_precision(number_of("tl_solver_method", method, "method"))
        common.setdefault("precision", word_of("tl_precision", default))
        super().__init__(geometry, **common)
        with_prior = ("sharpness", "across_slices", *_OF_PRIOR)
        expect_use(settings, method == "mbir", 'method="mbir"', "huber_threshold")
        expect_use(settings, method in ("tv", "mbir"), 'method="tv" or "mbir"', *with_prior)
        expect_use(settings, settings.get("tv_weight") is None, "no tv_weight", "sharpness")
        if settings.get("across_slices") is None:
            settings["across_slices"] = method == "mbir"
        support = expect_word(("field", "volume"), settings.pop("support", 0) or "field", "support")
        self._each_run = {name: settings.pop(name, None) for name in _EACH_RUN}
        self._settings = settings | {"method": method, "grid_holds_object": support == "volume"}
        if self._each_run["iterations"] == 0:
            raise ValueError("iterations must be at least 1")
        struct("tl_solver_options", **self._settings)
        struct("tl_solver_settings", **self._each_run)

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_solver_options", **self._settings, **common)
        rows, options.start, options.takes_weights, options.takes_denoiser = size
        invoke(lib.tl_solver_create, context, *self._geometry._structs(rows), options, made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return size[0] <= planned[0] and size[1:] == planned[1:]

    @property
    def report(self) -> SolverReport:
        """Of the last call; from a progress function, of the batch under way."""
        it = self._report("tl_solver_report")
        if self._is_running:
            latest = {"iterations": it.batch_iterations, "residual": it.batch_residual}
            return record(SolverReport, it, **latest)
        return record(SolverReport, it, residual=it.residual_norm / (it.data_norm or 1))

    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        beam_hardening: Sequence[float] | None = None,
        weights: Array | None = None,
        denoiser: DenoiserFunction | None = None,
        start: Start = "auto",
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        site = site_of(projections)
        samples = Samples(site, projections, flats, darks, beam_hardening)
        expect_projections(self._geometry, samples.shape)
        volume, view = self._volume_for(site, out, samples.shape, *samples.views)
        if not isinstance(start, str):
            given = site.adopt(start, "float32")
            if tuple(given.shape) != (shape := tuple(volume.shape)):
                raise ValueError(f"start has shape {tuple(given.shape)}, and the volume {shape}")
            volume = site.assign(volume, given)
            view, start = site.describe(volume).laid_out(view.shape, view.strides), "volume"
        else:
            expect_word(("auto", "zero", "fbp"), start, "start, unless it is a volume,")
        start_number = struct("tl_solver_options", start=start).start
        size = (samples.rows, start_number, weights is not None, denoiser is not None)
        members, call = dict(self._each_run), None
        if weights is not None:
            members["weights"] = samples.for_each_ray("weights", weights)
        if denoiser is not None:
            expect_use(members, False, "no denoiser", "tv_weight", "huber_threshold")
            call = DenoiserCall(denoiser, site)
            members |= call.members()
        with self._lock, shown(progress) as tell:
            arguments = (samples.struct, 0, view.struct(), struct("tl_solver_settings", **members))
            told = with_residual(tell, lambda: (self.report.iterations, self.report.residual))
            with call.passing_on() if call else contextlib.nullcontext():
                self._run(site, size, lib.tl_solver_run, *arguments, progress=told)
            if lost := self._report("tl_solver_report").overflowed:
                warn(f"{lost} problems overflowed float32; scale the data")
        return volume


def solve(
    projections: Array | Scan,
    geometry: Geometry | None = None,
    method: Method = "sirt",
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    beam_hardening: Hardening = None,
    center: Center = None,
    weights: Array | None = None,
    denoiser: DenoiserFunction | None = None,
    start: Start = "auto",
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[SolverOptions],
) -> Array:
    """Reconstructs by iteration, for any geometry. The arrays are those of `fbp()`. `start` may be
    a volume to go on from; "auto" is zero, but FBP for TV, MBIR and cone beam.
    `weights` says how far to trust each ray, with 0 or False for not at all, and broadcasts to the
    projections. `denoiser` takes the place of MBIR's prior. `SolverOptions` has the other keywords.
    """
    if isinstance(projections, Scan):
        expect_word(words("tl_solver_method"), method, "method")
        common, settings = split(options, SolverOptions)
        flags = common | settings | {"center": center, "beam_hardening": beam_hardening}
        scan = amended(projections, geometry, flats, darks)
        with Job("ct", scan, method=method, **flags) as job:
            if isinstance(start, str) and weights is None:
                job.update(start=None if start == "auto" else start, denoiser=denoiser)
                return job.run(out=out, progress=progress).volume
            # A job takes no start volume and broadcasts no weights, so a plan goes on from it.
            job.resolve()
            chosen, projections = job.summary, integrals_of(job, scan, None, None)
        geometry, center, flats, darks, beam_hardening = scan.geometry, None, None, None, None
        if geometry is not None and chosen["center"] is not None:
            lean_rad = math.radians(chosen["lean"] or 0)
            geometry = geometry.replace(center_column=chosen["center"], lean_rad=lean_rad)
        options["object_width"], options["weighting"] = chosen["object-width"], chosen["weighting"]
        if weights is None and denoiser is None:
            options.pop("sharpness", None)
            options["tv_weight"], options["air_weight"] = chosen["tv-weight"], chosen["air-weight"]
            options["huber_threshold"] = chosen["huber-threshold"]
        options["nonnegative"] = chosen["nonnegative"] == "yes"
    projections, geometry = with_geometry(projections, geometry, flats)
    levels: dict[str, Any] = {"flats": flats, "darks": darks, "beam_hardening": beam_hardening}
    plan = Solver(centered(geometry, center, projections, **levels), method, **options)
    parts: dict[str, Any] = {"weights": weights, "denoiser": denoiser}
    volume = plan(projections, start=start, out=out, progress=progress, **levels, **parts)
    check_repairs(plan, projections)
    return volume
