"""Projection, back-projection and FBP for PyTorch, batched and differentiable to any order.

In parallel and fan beam, images [..., size, size] go with sinograms [..., views, columns], and the
whole batch is done at once as slices. In cone beam, volumes [..., slices, size, size] go with
projections [..., views, rows, columns]. The work is in float32, on the tensor's own device.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from . import _fbp, _projector
from ._fbp import Filter
from ._geometry import Geometry
from ._plans import PlanOptions
from ._scans import kept_plan

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["FBP", "Backprojector", "Projector", "backproject", "fbp", "project"]


class _Map(NamedTuple):
    """A linear map between volumes and projections, and its transpose."""

    geometry: Geometry
    apply: Callable[..., Any]
    transpose: Callable[..., Any]
    takes_volumes: bool

    def transposed(self) -> _Map:
        return _Map(self.geometry, self.transpose, self.apply, not self.takes_volumes)

    def on_batch(self, given: torch.Tensor) -> torch.Tensor:
        volume, scan = self.geometry.volume_shape, self.geometry.projection_shape
        is_cone = self.geometry.beam == "cone"
        if not is_cone:
            volume, scan = volume[-2:], (scan[0], scan[-1])
        taken, made = (volume, scan) if self.takes_volumes else (scan, volume)
        if given.shape[-len(taken) :] != taken:
            raise ValueError(f"the shape must end in {taken}, but is {tuple(given.shape)}")
        batch = given.shape[: -len(taken)]
        result = given.new_empty(batch + made, dtype=torch.float32)
        count = math.prod(batch)
        sources, targets = given.detach().reshape(count, *taken), result.view(count, *made)
        if is_cone:
            for source, target in zip(sources, targets, strict=True):
                self.apply(source, out=target)
        elif count and self.takes_volumes:
            self.apply(sources, out=targets.transpose(0, 1))
        elif count:
            self.apply(sources.transpose(0, 1), out=targets)
        return result.double() if given.dtype is torch.float64 else result


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, given: torch.Tensor, linear: _Map) -> torch.Tensor:
        context.linear = linear
        return linear.on_batch(given)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _Linear.apply(gradient, context.linear.transposed()), None

    @staticmethod
    def jvp(context: Any, tangent: torch.Tensor, _: None) -> torch.Tensor:
        return _Linear.apply(tangent, context.linear)


def _run(given: torch.Tensor, geometry: Geometry, name: str, options: Any) -> torch.Tensor:
    if torch.compiler.is_compiling():  # which cannot trace a call into C
        return torch.compiler.disable(_run)(given, geometry, name, options)
    if not isinstance(given, torch.Tensor):
        raise TypeError(f"expected a tensor, not {type(given).__name__}")
    options = {"device": "cuda" if given.is_cuda else "cpu"} | options
    kind: type[_fbp.FBP | _projector.Projector] = (
        _fbp.FBP if name == "fbp" else _projector.Projector
    )
    plan = kept_plan(kind, geometry, options)
    linear = _Map(geometry, plan, plan.adjoint, name != "fbp")
    return _Linear.apply(given, linear.transposed() if name == "backproject" else linear)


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
    """Filtered back-projection of line integrals; FDK in cone beam. The gradient is its exact
    transpose, which a cone beam has only with an upright detector."""
    settings = {"filter": filter, "object_width": object_width, **options}
    return _run(projections, geometry, "fbp", settings)


class _Layer(torch.nn.Module):
    _function: Callable[..., torch.Tensor]

    def __init__(self, geometry: Geometry, **options: Any) -> None:
        super().__init__()
        self.geometry = geometry
        self.options = options

    def forward(self, given: torch.Tensor) -> torch.Tensor:
        return type(self)._function(given, self.geometry, **self.options)


class Projector(_Layer):
    """`project()` as a layer."""

    _function = project


class Backprojector(_Layer):
    """`backproject()` as a layer."""

    _function = backproject


class FBP(_Layer):
    """`fbp()` as a layer."""

    _function = fbp
