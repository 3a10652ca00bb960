"""A Python function as a solver's prior."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from ._calls import keep_raised
from ._devices import context_for
from ._library import ffi, invoke, lib
from ._sites import Array, Site

#: A function from a float32 volume, [slice][line][column], to a cleaner one of the same shape. The
#: volume is an array of the projections' library, on their device, and may be changed in place.
DenoiserFunction = Callable[[Array], Array]


class DenoiserCall:
    """The function gets a copy that its library owns, so it may keep it."""

    def __init__(self, function: DenoiserFunction, site: Site) -> None:
        self.function, self.site = function, site
        self.raised: BaseException | None = None
        self.handle = ffi.new_handle(self)

    def members(self) -> dict[str, Any]:
        """Of the tl_solver_settings."""
        return {"denoiser": _denoise, "denoiser_user": self.handle}

    @contextlib.contextmanager
    def passing_on(self) -> Iterator[None]:
        """Raises what the function raised, in place of the failure that it caused in C."""
        try:
            yield
        except RuntimeError:
            if self.raised is None:
                raise
        raised, self.raised = self.raised, None
        if raised is not None:
            raise raised

    def __call__(self, volume: Any) -> None:
        site, shape = self.site, tuple(volume.shape)[:3]
        gpu = volume.device_index if volume.place == lib.TL_PLACE_CUDA else site.gpu
        context = context_for("cpu" if gpu is None else "cuda", None, gpu)
        line = ffi.new("tl_array *", volume[0])
        line.ndim, line.shape[0], line.strides[0] = 1, math.prod(shape), 1
        noisy = site.empty(shape, "float32")
        site.synchronize()
        invoke(lib.tl_device_copy, context, site.describe(noisy).flattened().struct(), line)
        clean = self.function(noisy)
        if clean is None or tuple((clean := site.adopt(clean, "float32")).shape) != shape:
            raise ValueError(f"the denoiser must return an array of shape {shape}")
        view = site.describe(site.assign(site.empty(shape, "float32"), clean))
        site.synchronize()
        invoke(lib.tl_device_copy, context, line, view.flattened().struct())


def _on_volume(user: Any, volume: Any, _stream: Any) -> int:
    ffi.from_handle(user)(volume)
    return 0


_denoise = ffi.callback("tl_denoiser_fn", _on_volume, error=1, onerror=keep_raised)
