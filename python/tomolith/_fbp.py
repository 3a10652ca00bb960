"""Filtered back-projection, which in cone beam is FDK, and on a helix weighted FBP."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._axis import Center, centered
from ._calls import Progress
from ._contents import Scan
from ._geometry import Geometry
from ._jobs import reconstruct
from ._library import expect_word, invoke, lib, record, struct, warn
from ._plans import PlanOptions, split
from ._scans import (
    CTPlan,
    Hardening,
    Samples,
    amended,
    check_repairs,
    expect_projections,
    plan_for,
    samples_of,
    with_geometry,
)
from ._sites import Array, Site, site_of
from ._views import Shape, View

if TYPE_CHECKING:
    from typing_extensions import Unpack

Filter = Literal["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"]
Method = Literal["fbp", "fourier", "hierarchical"]
_METHODS = {"fbp": "direct", "fourier": "fourier", "hierarchical": "hierarchical"}


@dataclass(frozen=True)
class FBPReport:
    """The samples that gave no finite line integral and were interpolated, since the set-up."""

    repaired_samples: int


class _Transpose(CTPlan):
    _stem = "fbp_adjoint"
    _settings: dict[str, Any]

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_fbp_options", **self._settings, **common)
        invoke(lib.tl_fbp_adjoint_create, context, *self._geometry._structs(*size), options, made)


class FBP(CTPlan):
    """A plan for filtered back-projection; see `fbp()`."""

    _stem = "analytic"

    def __init__(
        self,
        geometry: Geometry,
        *,
        filter: Filter = "ramp",
        method: Method = "fbp",
        object_width: float | None = None,
        **options: Unpack[PlanOptions],
    ) -> None:
        super().__init__(geometry, **options)
        self._settings: dict[str, Any] = {"filter": filter, "object_width": object_width}
        self._settings["method"] = _METHODS[expect_word(_METHODS, method, "method")]
        struct("tl_fbp_options", **self._settings)
        self._transpose = _Transpose(geometry, **options)
        self._transpose._settings = self._settings
        if (missing := math.degrees(geometry.coverage().missing_rad)) > 1:
            warn(f"the views lack {missing:.1f} degrees of a complete scan")

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_fbp_options", **self._settings, **common)
        invoke(lib.tl_analytic_create, context, *self._geometry._structs(*size), options, made)

    @property
    def report(self) -> FBPReport:
        return record(FBPReport, self._report("tl_fbp_report"))

    def _reconstruct(
        self, site: Site, scan: View, volume: View, samples: Any = None, progress: Any = None
    ) -> None:
        samples = samples_of(scan) if samples is None else samples
        call = (lib.tl_analytic_run, samples, 0, volume.struct(), 0)
        self._run(site, scan.shape[1:2], *call, progress=progress)

    def _reconstruct_transposed(
        self, site: Site, volume: View, scan: View, progress: Any = None
    ) -> None:
        call = (lib.tl_fbp_adjoint_run, volume.struct(), scan.struct())
        self._transpose._run(site, scan.shape[1:2], *call, progress=progress)

    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        beam_hardening: Sequence[float] | None = None,
        out: Array | None = None,
        progress: Progress | None = None,
    ) -> Array:
        site = site_of(projections)
        samples = Samples(site, projections, flats, darks, beam_hardening)
        expect_projections(self._geometry, samples.shape)
        volume, view = self._volume_for(site, out, samples.shape, *samples.views)
        self._reconstruct(site, samples.views[0], view, samples.struct, progress)
        return volume

    def adjoint(
        self, volume: Array, *, out: Array | None = None, progress: Progress | None = None
    ) -> Array:
        """The exact transpose, from a volume to projections: the gradient of a loss on the result
        with respect to the line integrals. A cone beam has it only with an upright detector."""
        site, source, projections, target = self._from_volume(volume, out, self._views)
        self._reconstruct_transposed(site, source, target, progress)
        return projections

    def close(self) -> None:
        super().close()
        self._transpose.close()


def fbp(
    projections: Array | Scan,
    geometry: Geometry | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    beam_hardening: Hardening = None,
    center: Center = None,
    filter: Filter = "ramp",
    method: Method = "fbp",
    object_width: float | None = None,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[PlanOptions],
) -> Array:
    """Reconstructs [view][row][column] into float32 [slice][line][column], in 1/mm, or a sinogram
    [view][column] into one slice.

    Without `flats` the projections are line integrals. With them they are counts, and `flats` and
    `darks` are each a level, a frame or a stack of frames to average. A Scan from `read()` gives
    what the command gives; it brings its own geometry, flats and darks, unless they are given.

    With `beam_hardening` (C1, C2, ...), a line integral p becomes C1 p + C2 p^2 + ... For a Scan,
    "auto" finds the terms. Rows that end above 0 are continued like those of a disc `object_width`
    detectors wide (default 2; 1 pads with zeros). `center` replaces the geometry's center_column;
    "auto" finds it, and a cone beam's lean unless the geometry has one. `PlanOptions` has the other
    keywords.
    """
    settings = {"filter": filter, "method": method, "object_width": object_width}
    if isinstance(projections, Scan):
        expect_word(_METHODS, method, "method")
        flags = settings | split(options, PlanOptions)[0]
        flags |= {"center": center, "beam_hardening": beam_hardening}
        scan = amended(projections, geometry, flats, darks)
        return reconstruct(scan, out=out, progress=progress, **flags).volume
    projections, geometry = with_geometry(projections, geometry, flats)
    levels: dict[str, Any] = {"flats": flats, "darks": darks, "beam_hardening": beam_hardening}
    geometry = centered(geometry, center, projections, **levels)
    plan = plan_for(FBP, projections, geometry, **settings, **options)
    volume = plan(projections, out=out, progress=progress, **levels)
    check_repairs(plan, projections)
    return volume
