"""Projection, back-projection and FBP for PyTorch, batched and differentiable to any order.

In parallel and fan beam, images [..., lines, size] go with sinograms [..., views, columns], and the
whole batch is done at once as slices. In cone beam, volumes [..., slices, lines, size] go with
projections [..., views, rows, columns]. The work is in float32, on the tensor's own device.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from . import _fbp, _projector
from ._fbp import Filter
from ._geometry import Geometry
from ._plans import PlanOptions
from ._scans import kept
from ._sites import Site, site_of
from ._views import TYPES, View

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["FBP", "Backprojector", "Projector", "backproject", "fbp", "project"]

_FLOAT32 = TYPES["float32"]


class _Map:
    """A linear map between volumes and projections, applied to a batch."""

    def __init__(
        self, geometry: Geometry, apply: Callable[[Site, View, View], None], takes_volumes: bool
    ) -> None:
        volume, scan = geometry.volume_shape, geometry.projection_shape
        self.is_cone = geometry.beam == "cone"
        if not self.is_cone:
            volume, scan = volume[-2:], (scan[0], scan[-1])
        self.taken, self.made = (volume, scan) if takes_volumes else (scan, volume)
        self.apply, self.takes_volumes = apply, takes_volumes

    def __call__(self, given: torch.Tensor) -> torch.Tensor:
        site, shape, axes = site_of(given), tuple(given.shape), len(self.taken)
        if shape[-axes:] != self.taken:
            raise ValueError(f"the shape must end in {self.taken}, but is {shape}")
        batch = shape[:-axes]
        count = math.prod(batch)
        sources = site.adopt(given, "float32")
        result = sources.new_empty(batch + self.made)
        if len(batch) != 1:
            sources = sources.reshape(count, *self.taken)
        if self.is_cone:
            for member, made in zip(sources, result.view(count, *self.made), strict=True):
                self.apply(site, site.describe(member), site.describe(made))
        elif count:
            self.apply(site, *self._as_slices(site, sources, result, count))
        return result.double() if given.dtype is torch.float64 else result

    def _as_slices(
        self, site: Site, sources: torch.Tensor, result: torch.Tensor, count: int
    ) -> tuple[View, View]:
        """For C, the batch is the first axis of a volume and the second of projections."""
        (lines, columns), (height, width) = self.taken, self.made
        between, down, across = sources.stride()
        if self.takes_volumes:
            taken = (count, lines, columns), (between, down, across)
            made = (height, count, width), (width, height * width, 1)
        else:
            taken = (lines, count, columns), (down, between, across)
            made = (count, height, width), (height * width, width, 1)
        source = View(sources, sources.data_ptr(), _FLOAT32, site.gpu, *taken)
        return source, View(result, result.data_ptr(), _FLOAT32, site.gpu, *made)


# A plan's two directions: from volumes, and to them.


def _projector_maps(geometry: Geometry, **options: Any) -> tuple[_Map, _Map]:
    plan = _projector.Projector(geometry, **options)
    return _Map(geometry, plan._project, True), _Map(geometry, plan._backproject, False)


def _fbp_maps(geometry: Geometry, **options: Any) -> tuple[_Map, _Map]:
    plan = _fbp.FBP(geometry, **options)
    forth = _Map(geometry, plan._reconstruct_transposed, True)
    return forth, _Map(geometry, plan._reconstruct, False)


_MAKERS = {"project": _projector_maps, "backproject": _projector_maps, "fbp": _fbp_maps}


class _Linear(torch.autograd.Function):
    """Applies the first of two maps, of which the second is its transpose."""

    @staticmethod
    def forward(context: Any, given: torch.Tensor, maps: tuple[_Map, _Map]) -> torch.Tensor:
        context.maps = maps
        return maps[0](given)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _Linear.apply(gradient, context.maps[::-1]), None

    @staticmethod
    def jvp(context: Any, tangent: torch.Tensor, _: None) -> torch.Tensor:
        return _Linear.apply(tangent, context.maps)


def _run(given: torch.Tensor, geometry: Geometry, name: str, options: Any) -> torch.Tensor:
    if torch.compiler.is_compiling():  # which cannot trace a call into C
        return torch.compiler.disable(_run)(given, geometry, name, options)
    if not isinstance(given, torch.Tensor):
        raise TypeError(f"expected a tensor, not {type(given).__name__}")
    options.setdefault("device", "cuda" if given.is_cuda else "cpu")
    maps = kept(_MAKERS[name], geometry, options)
    return _Linear.apply(given, maps if name == "project" else maps[::-1])


def project(
    volumes: torch.Tensor, geometry: Geometry, **options: Unpack[PlanOptions]
) -> torch.Tensor:
    """Line integrals. The gradient is `backproject()`."""
    return _run(volumes, geometry, "project", options)


def backproject(
    projections: torch.Tensor, geometry: Geometry, **options: Unpack[PlanOptions]
) -> torch.Tensor:
    """The adjoint of `project()`, which is its gradient."""
    return _run(projections, geometry, "backproject", options)


def fbp(
    projections: torch.Tensor,
    geometry: Geometry,
    *,
    filter: Filter = "ramp",
    object_width: float | None = None,
    **options: Unpack[PlanOptions],
) -> torch.Tensor:
    """Filtered back-projection of line integrals; FDK in cone beam, and weighted FBP on a helix.
    The gradient is its exact transpose, which a cone beam has only with an upright detector."""
    settings = {"filter": filter, "object_width": object_width, **options}
    return _run(projections, geometry, "fbp", settings)


class _Layer(torch.nn.Module):
    _name: str

    def __init__(self, geometry: Geometry, **options: Any) -> None:
        super().__init__()
        _MAKERS[self._name](geometry, **options)  # so that a mistake shows where it is made
        self.geometry = geometry
        self.options = options

    def extra_repr(self) -> str:
        return ", ".join([repr(self.geometry), *(f"{k}={v!r}" for k, v in self.options.items())])

    def forward(self, given: torch.Tensor) -> torch.Tensor:
        return _run(given, self.geometry, self._name, dict(self.options))


class Projector(_Layer):
    """`project()` as a layer."""

    _name = "project"


class Backprojector(_Layer):
    """`backproject()` as a layer."""

    _name = "backproject"


class FBP(_Layer):
    """`fbp()` as a layer."""

    _name = "fbp"
