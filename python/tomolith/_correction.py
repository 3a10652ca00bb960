"""From measured samples to clean line integrals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._calls import Progress
from ._geometry import Geometry, doubles
from ._library import ffi, invoke, lib, struct
from ._plans import PlanOptions, split
from ._scans import CTPlan, Samples, expect_projections
from ._sites import HOST, Array, site_of, table
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack


class CorrectionOptions(PlanOptions, total=False):
    #: For flats that change with time: a position a view in the stack of flats, which is then not
    #: averaged. A view at 1.25 takes three quarters of flat 1 and a quarter of flat 2.
    flat_positions: Array | None
    zingers: bool  #: replaces samples that are much brighter than their neighbors
    zinger_threshold: float  #: by how much, as a share of the open beam
    rings: bool  #: removes the stripes that become rings
    ring_width: int  #: of the median filter for small stripes, in columns
    large_ring_width: int
    ring_snr: float  #: how far a large or dead stripe stands out
    delta_beta: float  #: Paganin's phase retrieval, which needs the next two
    energy_kev: float
    distance_mm: float  #: from the object to the detector


class Correction(CTPlan):
    """A plan for corrections; see `correct()`."""

    _stem = "correction"

    def __init__(self, geometry: Geometry, **options: Unpack[CorrectionOptions]) -> None:
        common, self._settings = split(options, CorrectionOptions)
        super().__init__(geometry, **common)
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

    def _kernel(self, handle: Any) -> tuple[Any, int]:
        raise AttributeError("a correction has no one kernel")

    @property
    def counts(self) -> dict[str, int]:
        """Repaired samples, zingers, dead stripes and large stripes, in all calls of one size."""
        report = self._report("tl_correction_report")
        return {name: getattr(report, name) for name in dir(report) if name != "struct_size"}

    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        hardening: Sequence[float] | None = None,
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        site, has_series = site_of(projections), self._positions is not None
        if has_series and flats is None:
            raise ValueError("flat_positions needs a stack of flats")
        samples = Samples(site, projections, flats, darks, hardening, has_series)
        expect_projections(self._geometry, samples.shape)
        integrals, view = site.output(out, samples.shape, *samples.views)
        size = (samples.rows, samples.views[1].shape[0] if has_series else 0)
        arguments = (samples.struct, 0, samples.with_rows(view).struct(), 0)
        self._run(site, size, lib.tl_correction_run, *arguments, progress=progress)
        return integrals


def correct(
    projections: Array,
    geometry: Geometry,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    hardening: Sequence[float] | None = None,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[CorrectionOptions],
) -> Array:
    """Gives float32 line integrals, which any reconstruction takes without flats. The arrays are
    those of `fbp()`. The order is: zingers, flats and darks, repair of bad samples, rings, phase
    retrieval, the logarithm, beam hardening."""
    plan = Correction(geometry, **options)
    arrays = {"flats": flats, "darks": darks, "out": out}
    return plan(projections, hardening=hardening, progress=progress, **arrays)


def line_integrals(
    projections: Array,
    flats: Array | None = None,
    darks: Array | None = None,
    *,
    hardening: Sequence[float] | None = None,
) -> Array:
    """-ln((projections - darks) / (flats - darks)), with what is not finite interpolated from the
    row. It is computed on the host."""
    samples = Samples(HOST, projections, flats, darks, hardening)
    integrals, view = HOST.output(None, samples.shape)
    invoke(lib.tl_ct_line_integrals, samples.struct, samples.with_rows(view).struct(), ffi.NULL)
    return site_of(projections).from_host(integrals)
