"""Writing volumes and scans in the command line's formats."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._calibration import Calibration
from ._calls import Progress, run_on_host
from ._contents import Result, Scan, Spectra, Volume
from ._geometry import Geometry
from ._io import Path, c_text, file_lock, io
from ._library import struct, warn
from ._pictures import channels_of
from ._sites import HOST, on_host, site_of
from ._sources import Source

_GRID = ("voxel_mm", "slices", "volume_center_mm", "slice_spacing_mm", "slice_thickness_mm")


def _as_volume(contents: Any) -> Volume:
    if isinstance(contents, Volume):
        return contents
    if isinstance(contents, Calibration):
        raise TypeError("write() takes no calibration; `tomolith calibrate` writes those files")
    known: dict[str, Any] = {"values": contents, "spacing_mm": (), "metadata": None}
    if isinstance(contents, Result):
        if contents.volume is None:
            raise ValueError(f"this result is in {contents.summary['output']} already")
        known = {name: getattr(contents, name) for name in ("spacing_mm", "metadata")}
        known["values"] = contents.volume
    elif site_of(contents) is HOST:
        known["values"] = on_host(contents)
    return Volume(format="array", notes=[], settings={}, **known)


def _warn_of_grid(geometry: Geometry) -> None:
    own = geometry.resolved()
    plain = own.replace(size=None, voxel_mm=None, slices=None, volume_center_mm=(0, 0, 0))
    plain = plain.replace(lines=None, slice_spacing_mm=None, slice_thickness_mm=None).resolved()
    is_usual = own.size in (plain.size, own.coverage().field_columns) and own.lines in (
        None,
        own.size,
    )
    if not is_usual or any(getattr(own, name) != getattr(plain, name) for name in _GRID):
        slices = f" --slice-count {own.slices}" if own.beam == "cone" else ""
        slices += f" --slice-spacing {own.slice_spacing_mm}" if own.slice_spacing_mm else ""
        slices += f" --slice-thickness {own.slice_thickness_mm}" if own.slice_thickness_mm else ""
        size = f"{own.size}x{own.lines}" if own.lines else own.size
        warn(
            f"a file keeps no grid; for this scan's, reconstruct it with --size {size}{slices}"
            f" --voxel {own.voxel_mm} --volume-center {','.join(map(str, own.volume_center_mm))}"
        )


def write(
    path: Path,
    contents: Any,
    *,
    spacing_mm: float | Sequence[float | None] | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> None:
    """Writes an array on any device, a Result, or a Volume, Scan or Spectra from `read()`.

    The extension picks the format, as for the command's output: .tif, .h5, .npy, .nii, .nii.gz,
    .mha, .mhd, .zarr, .dcm for a DICOM series, a FOLDER/ of TIFFs, or .png for a picture of the
    middle slice. A Result or a Volume keeps its voxel size and its metadata, and a Scan in .h5 its
    geometry, flats and darks, but not the volume's grid. A Scan in .dcm becomes DICOM-CT-PD.
    `spacing_mm` is one size for all axes, or one for each. Types other than uint8, uint16, int16
    and complex64 become float32.

    The file appears whole or not at all, and replaces another only with `force`.
    """
    channels: dict[str, bool] = {}
    if not isinstance(contents, Scan | Spectra):
        contents = _as_volume(contents)
        values = contents.values
        channels = channels_of(values, contents.metadata)
        if spacing_mm is not None:
            axes = values.ndim - channels["is_rgba"]
            sizes = np.array(spacing_mm)
            if sizes.ndim and sizes.size != axes:
                raise ValueError(f"spacing_mm needs one value, or one for each of {axes} axes")
            spacing = tuple(np.broadcast_to(sizes, axes))
            contents = dataclasses.replace(contents, spacing_mm=spacing)
        if channels["is_complex"]:
            pairs = np.ascontiguousarray(on_host(values), np.complex64)[..., None].view(np.float32)
            contents = dataclasses.replace(contents, values=pairs)
    elif spacing_mm is not None:
        raise ValueError("spacing_mm is for volumes; a scan or a recording has its own")
    source, options = Source(contents), struct("tl_file_write_options", force=force, **channels)
    source.site.synchronize()
    with file_lock:
        name = c_text(os.fsdecode(path))
        run_on_host(io().tl_file_write, name, source.struct, options, progress=progress)
    if isinstance(contents, Scan) and contents.geometry is not None:
        _warn_of_grid(contents.geometry)
