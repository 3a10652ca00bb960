"""From measured samples to clean line integrals."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._calls import Progress
from ._contents import Scan
from ._geometry import Geometry, doubles
from ._jobs import Job
from ._library import ffi, invoke, lib, record, struct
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
from ._sites import HOST, Array, site_of, table
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack


class CorrectionOptions(PlanOptions, total=False):
    """Keywords besides those of PlanOptions.

    flat_positions    for flats that change with time: a position a view in the stack of flats.
                      A view at 1.25 takes three quarters of flat 1 and a quarter of flat 2
    zingers           replaces samples that are much brighter than their neighbors
    zinger_threshold  by how much, as a share of the open beam; default 0.1
    rings             removes the stripes that become rings
    ring_width        of the median filter for small stripes, in columns; default 21
    large_ring_width  likewise for large ones; default 51
    ring_snr          how far a large or dead stripe stands out; default 3
    paganin           delta / beta, for phase retrieval; it needs the next two
    energy_kev        of the beam
    distance_mm       from the object to the detector
    """

    flat_positions: Array | None
    zingers: bool
    zinger_threshold: float
    rings: bool
    ring_width: int
    large_ring_width: int
    ring_snr: float
    paganin: float
    energy_kev: float
    distance_mm: float


_DETAILS = {
    "zingers": ("zinger_threshold",),
    "rings": ("ring_width", "large_ring_width", "ring_snr"),
    "paganin": ("energy_kev", "distance_mm"),
}


@dataclass(frozen=True)
class CorrectionReport:
    """What was found and replaced, since the set-up."""

    repaired_samples: int
    zingers: int
    dead_stripes: int
    large_stripes: int


class Correction(CTPlan):
    """A plan for corrections; see `correct()`."""

    _stem = "correction"

    def __init__(self, geometry: Geometry, **options: Unpack[CorrectionOptions]) -> None:
        common, self._settings = split(options, CorrectionOptions)
        super().__init__(geometry, **common)
        for step, details in _DETAILS.items():
            expect_use(self._settings, self._settings.get(step), f"{step}=", *details)
        self._settings["delta_beta"] = self._settings.pop("paganin", None)
        positions = self._settings.pop("flat_positions", None)
        self._positions = None if positions is None else table(positions)
        if self._positions is not None and self._positions.shape != (geometry.views,):
            raise ValueError(f"flat_positions needs one value for each of {geometry.views} views")
        struct("tl_correction_options", **self._settings)

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        rows, series = size
        flats = {"flat_series": series, "flat_positions": doubles(self._positions)}
        options = struct("tl_correction_options", **self._settings, **flats, **common)
        invoke(lib.tl_correction_create, context, self._geometry._structs(rows)[0], options, made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return planned == size

    @property
    def kernel(self) -> NoReturn:
        raise AttributeError("a correction has no one kernel")

    @property
    def report(self) -> CorrectionReport:
        return record(CorrectionReport, self._report("tl_correction_report"))

    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        beam_hardening: Hardening = None,
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        site, has_series = site_of(projections), self._positions is not None
        if has_series and flats is None:
            raise ValueError("flat_positions needs a stack of flats")
        samples = Samples(site, projections, flats, darks, beam_hardening, has_series)
        expect_projections(self._geometry, samples.shape)
        integrals, view = site.output(out, samples.shape, *samples.views)
        size = (samples.rows, samples.views[1].shape[0] if has_series else 0)
        arguments = (samples.struct, 0, samples.with_rows(view).struct(), 0)
        self._run(site, size, lib.tl_correction_run, *arguments, progress=progress)
        return integrals


def _as_job(scan: Scan, options: CorrectionOptions) -> tuple[Scan, dict[str, Any]]:
    """The scan and the flags that say what these keywords do."""
    common, given = split(options, CorrectionOptions)
    if (positions := given.pop("flat_positions", None)) is not None:
        flats: Any = scan.flats
        if np.ndim(flats) < 2:
            raise ValueError("flat_positions needs a stack of flats")
        series = np.arange(np.shape(flats)[0])
        scan = replace(scan, flat_series=series, flat_positions=positions)
    if large := given.pop("large_ring_width", None):
        given["ring_width"] = (given.get("ring_width") or lib.TL_DEFAULT_RING_WIDTH, large)
    names = {"energy_kev": "energy", "distance_mm": "distance"}
    return scan, common | {names.get(name, name): it or None for name, it in given.items()}


def integrals_of(job: Job, scan: Scan, out: Array | None, progress: Progress | None) -> Array:
    """The line integrals that a job on that scan reconstructs from."""
    site, shape = site_of(scan.projections), tuple(scan.projections.shape)
    integrals, view = site.output(out, shape, job._source.data)
    on_host, view = (integrals, view) if site.gpu is None else HOST.output(None, shape)
    job._fill_integrals(view if len(shape) == 3 else view.with_axis(1), progress)
    return integrals if site.gpu is None else site.assign(integrals, site.from_host(on_host))


def correct(
    projections: Array | Scan,
    geometry: Geometry | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    beam_hardening: Hardening = None,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[CorrectionOptions],
) -> Array:
    """Gives float32 line integrals, which any reconstruction takes without flats. The arrays are
    those of `fbp()`. The order is: zingers, flats and darks, repair of bad samples, rings, phase
    retrieval, the logarithm, beam hardening. `CorrectionOptions` has the keywords."""
    if isinstance(projections, Scan):
        scan, flags = _as_job(amended(projections, geometry, flats, darks), options)
        with Job("ct", scan, beam_hardening=beam_hardening, skip_views="none", **flags) as job:
            return integrals_of(job, scan, out, progress)
    projections, geometry = with_geometry(projections, geometry, flats)
    plan = Correction(geometry, **options)
    arrays = {"flats": flats, "darks": darks, "out": out}
    integrals = plan(projections, beam_hardening=beam_hardening, progress=progress, **arrays)
    check_repairs(plan, projections)
    return integrals


def line_integrals(
    projections: Array,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    beam_hardening: Hardening = None,
) -> Array:
    """-ln((projections - darks) / (flats - darks)), with what is not finite interpolated from the
    row. It is computed on the host."""
    samples = Samples(HOST, projections, flats, darks, beam_hardening)
    integrals, view = HOST.output(None, samples.shape)
    invoke(lib.tl_ct_line_integrals, samples.struct, samples.with_rows(view).struct(), ffi.NULL)
    return site_of(projections).from_host(integrals)
