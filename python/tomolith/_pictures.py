"""The picture that a notebook shows of a volume."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ._calls import run_on_host
from ._io import c_text, file_lock, io
from ._library import struct
from ._sites import HOST, Array, on_host


def channels_of(values: Array, metadata: dict[str, Any] | None) -> dict[str, bool]:
    """The members of tl_file_write_options that say what a pixel is."""
    is_rgba = (metadata or {}).get("settings", {}).get("output-values") == "rgba"
    return {
        "is_complex": "complex" in str(values.dtype),
        "is_rgba": is_rgba and values.shape[-1] == 4,
    }


def png_of(values: Array, metadata: dict[str, Any] | None) -> bytes | None:
    """The middle frame, as `-o picture.png` draws it. Complex values show their magnitude."""
    is_rgba = channels_of(values, metadata)["is_rgba"]
    if values.ndim - is_rgba < 2:
        return None
    while values.ndim - is_rgba > 2:
        values = values[len(values) // 2]
    frame = on_host(values)
    view = HOST.read(np.abs(frame) if np.iscomplexobj(frame) else frame)
    record = c_text(json.dumps(metadata or {}))
    source = struct("tl_source", data=view.members(), metadata=record)
    options = struct("tl_file_write_options", is_rgba=is_rgba)
    with tempfile.TemporaryDirectory() as folder, file_lock:
        path = Path(folder, "picture.png")
        run_on_host(io().tl_file_write, c_text(str(path)), source, options)
        return path.read_bytes()
