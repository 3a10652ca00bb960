"""Steps that follow OCT's transform: repeats, flow, the scan's shape and en-face views. They are
computed on the host."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ._devices import context_for
from ._library import invoke, lib, number_of
from ._sites import HOST, Array, on_host, site_of


def combine_repeats(
    repeats: Array,
    contrast: Literal["magnitude", "variance", "decorrelation", "doppler"] = "magnitude",
) -> Array:
    """One image [depth][ascan] from complex B-scans [repeat][depth][ascan] of one place: their mean
    magnitude, its variance, their decorrelation from 0 to 1, or their phase step in radians."""
    field = on_host(repeats)
    if field.ndim != 3 or field.dtype.kind != "c":
        raise ValueError(
            'repeats must be [repeat][depth][ascan], made with output_values="complex"'
        )
    pairs = HOST.read(HOST.as_pairs(np.require(field, np.complex64, "A"), field.shape))
    image, view = HOST.output(None, field.shape[1:])
    kind = number_of("tl_oct_contrast", contrast, "contrast")
    invoke(lib.tl_oct_combine, context_for("cpu", None, None), pairs.struct(), kind, view.struct())
    return site_of(repeats).from_host(image)


def straighten(images: Array) -> Array:
    """Evens out a sinusoidal scan in images [..., depth][ascan]."""
    given = HOST.adopt(images, "float32")
    made = np.empty(given.shape, np.float32)
    for index in np.ndindex(given.shape[:-2]):
        pair = (HOST.describe(it[(*index, ...)]).struct() for it in (given, made))
        invoke(lib.tl_oct_straighten, *pair)
    return site_of(images).from_host(made)


def en_face(images: Array, projection: Literal["mean", "max"] = "mean") -> Array:
    """Projects [bscan][depth][ascan] along the depth, into [bscan][ascan]."""
    source = HOST.read(images, "float32")
    made, view = HOST.output(None, source.shape[::2])
    kind = number_of("tl_oct_projection", projection, "projection")
    invoke(lib.tl_oct_en_face, source.struct(), kind, view.struct())
    return site_of(images).from_host(made)
