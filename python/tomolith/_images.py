"""Operations on arrays of one to three dimensions: differences, denoising and interpolation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._calls import Progress
from ._library import ffi, invoke, lib, record, struct
from ._plans import Plan, PlanOptions
from ._sites import HOST, Array, site_of
from ._views import Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Border = Literal["clamp", "zero"]


class _Differences(Plan):
    _stem = "differences"
    _stencil: int

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_plan_options", **common)
        invoke(lib.tl_differences_create, context, self._stencil, len(size), size, options, made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return planned == size

    def __call__(self, values: Array, *, out: Array | None = None) -> Array:
        site = site_of(values)
        source = site.read(values, "float32")
        is_gradient = self._stencil == lib.TL_STENCIL_GRADIENT
        size = source.shape if is_gradient else source.shape[1:]
        made, target = site.output(out, (len(size), *size) if is_gradient else size, source)
        self._run(site, size, lib.tl_differences_run, source.struct(), target.struct())
        return made


class Gradient(_Differences):
    """A plan for `gradient()`."""

    _stencil = lib.TL_STENCIL_GRADIENT


class Divergence(_Differences):
    """A plan for `divergence()`."""

    _stencil = lib.TL_STENCIL_DIVERGENCE


def gradient(image: Array, *, out: Array | None = None, **options: Unpack[PlanOptions]) -> Array:
    """Forward differences [axis][...]: the next element less this one, and 0 at an axis's last."""
    return Gradient(**options)(image, out=out)


def divergence(field: Array, *, out: Array | None = None, **options: Unpack[PlanOptions]) -> Array:
    """Of a field [axis][...]: minus the adjoint of `gradient()`."""
    return Divergence(**options)(field, out=out)


def estimate_noise(image: Array) -> float:
    """The deviation of the noise, from the median size of the finest detail, on the host."""
    view, deviation = HOST.read(image), ffi.new("double *")
    invoke(lib.tl_estimate_noise, view.struct(), deviation)
    return float(deviation[0])


@dataclass(frozen=True)
class DenoiserReport:
    """Of the last call."""

    iterations: int


class Denoiser(Plan):
    """A plan for `denoise()`."""

    _stem = "denoise"
    _always_waits = True

    def __init__(
        self,
        tv_weight: float | None = None,
        *,
        iterations: int | None = None,
        tolerance: float | None = None,
        **options: Unpack[PlanOptions],
    ) -> None:
        super().__init__(**options)
        self._weight = tv_weight
        self._limits = {"iterations": iterations, "tolerance": tolerance}
        struct("tl_denoise_settings", tv_weight=tv_weight, **self._limits)

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        options = struct("tl_plan_options", **common)
        invoke(lib.tl_denoise_create, context, len(size), size, options, made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return planned == size

    @property
    def report(self) -> DenoiserReport:
        return record(DenoiserReport, self._report("tl_denoise_report"))

    def __call__(
        self, image: Array, *, out: Array | None = None, progress: Progress | None = None
    ) -> Array:
        site = site_of(image)
        source = site.read(image, "float32")
        clean, target = site.output(out, source.shape, *([] if out is image else [source]))
        weight = estimate_noise(image) if self._weight is None else self._weight
        settings = struct("tl_denoise_settings", tv_weight=weight, **self._limits)
        arguments = (source.struct(), target.struct(), settings)
        self._run(site, source.shape, lib.tl_denoise_run, *arguments, progress=progress)
        return clean


def denoise(
    image: Array,
    tv_weight: float | None = None,
    *,
    iterations: int | None = None,
    tolerance: float | None = None,
    out: Array | None = None,
    progress: Progress | None = None,
    **options: Unpack[PlanOptions],
) -> Array:
    """The u that minimizes sum (u - image)^2 / 2 + tv_weight * sum |gradient of u|. The default
    weight is `estimate_noise()`. It stops within about `tolerance` (0.003) times the weight of the
    minimum, or after `iterations` (2,000). `out` may be the image itself."""
    plan = Denoiser(tv_weight, iterations=iterations, tolerance=tolerance, **options)
    return plan(image, out=out, progress=progress)


class Gather(Plan):
    """A plan for `gather()`."""

    _stem = "gather"

    def __init__(self, *, border: Border = "clamp", **options: Unpack[PlanOptions]) -> None:
        super().__init__(**options)
        struct("tl_gather_layout", border=border)
        self._border = border

    def _create(self, context: Any, size: Shape, made: Any, **common: Any) -> None:
        points, *shape = size
        layout = struct(
            "tl_gather_layout", ndim=len(shape), shape=shape[:3], points=points, border=self._border
        )
        invoke(lib.tl_gather_create, context, layout, struct("tl_plan_options", **common), made)

    def _serves(self, planned: Shape, size: Shape) -> bool:
        return size[0] <= planned[0] and size[1:] == planned[1:]

    def __call__(self, source: Array, positions: Array, *, out: Array | None = None) -> Array:
        site = site_of(source)
        image, positions = site.read(source, "float32"), site.adopt(positions, "float32")
        ndim, shape = len(image.shape), tuple(positions.shape)
        if ndim == 1 and len(shape) <= 1:
            shape += (1,)
        if shape[-1:] != (ndim,):
            raise ValueError(f"positions must be [..., {ndim}] for this source, not {shape}")
        count = math.prod(shape[:-1])
        points = site.describe(positions.reshape(count, ndim))
        values, target = site.output(out, shape[:-1], image, points)
        if count:
            arguments = (image.struct(), points.struct(), target.flattened().struct())
            self._run(site, (count, *image.shape), lib.tl_gather_run, *arguments)
        return values


def gather(
    source: Array,
    positions: Array,
    *,
    border: Border = "clamp",
    out: Array | None = None,
    **options: Unpack[PlanOptions],
) -> Array:
    """Interpolates linearly at positions [..., axis], in elements and in the order of the source's
    axes. Beyond an edge lies that edge repeated ("clamp") or zeros ("zero")."""
    return Gather(border=border, **options)(source, positions, out=out)
