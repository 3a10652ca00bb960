"""Reading scans, volumes, OCT spectra and calibrations, as the command line reads them."""

from __future__ import annotations

import json
import math
import os
import weakref
from typing import Any, Literal, overload

import numpy as np

from ._calls import Progress, run_on_host, shown
from ._contents import Instrument, Scan, Spectra, Volume
from ._geometry import _PLAIN_MEMBERS, Geometry
from ._io import Flag, Path, as_typed, c_text, file_lock, io
from ._library import ffi, invoke, lib, struct, text, warn, word_of

Kind = Literal["auto", "array", "scan", "spectra", "calibration"]

_ALL = slice(None)


class File:
    """An open file, to be read in parts; see `read()`. All parts of a scan share one axis."""

    def __init__(
        self,
        path: Path,
        kind: Kind = "auto",
        *,
        survey: bool = True,
        progress: Progress | None = None,
        **flags: Flag,
    ) -> None:
        self.path = os.fspath(path)
        given = {name: value for name, value in flags.items() if value is not None}
        pairs = [(name.replace("_", "-"), _typed(name, value)) for name, value in given.items()]
        words = [c_text(word) for pair in pairs for word in pair]
        table = ffi.new("char *[]", [*words, ffi.NULL])
        options = struct("tl_file_options", kind=kind, flags=table, skips_survey=not survey)
        made = ffi.new("tl_file **")
        with file_lock:
            try:
                run_on_host(io().tl_file_open, c_text(self.path), options, made, progress=progress)
            finally:
                self._finalize = weakref.finalize(self, _close, made[0])
            self._handle, self._warned, self._is_reading = made[0], 0, False
            info = io().tl_file_describe(self._handle)
            self.kind = word_of("tl_file_kind", info.kind)
            frames, rows, columns = info.shapes[lib.TL_STACK_DATA]
            #: Always three extents: (views, rows, columns) of a scan; all 0 for a calibration.
            self.shape = frames, rows, columns // 2 if info.is_complex else columns

    def __repr__(self) -> str:
        return f"<tomolith.File {self.path!r}: {self.kind} of shape {self.shape}>"

    def close(self) -> None:
        with file_lock:
            self._expect_idle()
            self._finalize()

    def __enter__(self) -> File:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def geometry(self, frames: slice = _ALL, rows: slice = _ALL) -> Geometry:
        """Of a scan, without reading it. A scanner's parameter file needs no projections."""
        scan, grid = struct("tl_ct_geometry"), struct("tl_ct_grid")
        with file_lock:
            self._describe()
            invoke(io().tl_file_get_geometry, self._handle, self._part(frames, rows), scan, grid)
            self._details()
            return _geometry_of(scan, grid)

    def read(
        self, frames: slice = _ALL, rows: slice = _ALL, *, progress: Progress | None = None
    ) -> Volume | Scan | Spectra | Instrument:
        """`frames` are views, slices or B-scans, and `rows` the second axis."""
        with file_lock:
            info = self._describe()
            positions, phase_rad = (
                _table(it, info.samples) for it in (info.positions, info.phase_rad)
            )
            if self.kind == "calibration":
                return Instrument(positions=positions, phase_rad=phase_rad, **self._details())
            if info.lacks_data:
                raise ValueError(f"{self.path} has no projections beside it; see File.geometry()")
            part = self._part(frames, rows)
            values = self._stack(lib.TL_STACK_DATA, part, progress)
            if self.kind == "array":
                return self._volume(values, part)
            if self.kind == "spectra":
                details = self._details_of(part)
                _fit_positions(details, part)
                part.first_row, part.rows = 0, 1
                backgrounds = self._stack(lib.TL_STACK_BACKGROUNDS, part)
                return Spectra(
                    spectra=values,
                    backgrounds=None if backgrounds is None else backgrounds[:, 0],
                    positions=positions,
                    scale=info.scale,
                    channels=info.channels,
                    dispersion_factor=info.dispersion_factor,
                    **details,
                )
            if info.lacks_flat:
                warn("the projections are counts with no flats; give flats=")
            return Scan(
                projections=values,
                flats=self._field(lib.TL_STACK_FLATS, info.flat_level, part),
                darks=self._field(lib.TL_STACK_DARKS, info.dark_level, part),
                geometry=self.geometry(frames, rows) if info.has_geometry else None,
                object_width=info.object_width or None,
                **self._flat_series(frames),
                **self._details(),
            )

    def _flat_series(self, frames: slice) -> dict[str, Any]:
        info = self._describe()
        if not info.flat_series:
            return {}
        series = np.array(list(info.flat_series[0 : info.shapes[lib.TL_STACK_FLATS][0]]))
        positions = _table(info.flat_positions, self.shape[0])
        return {"flat_series": series, "flat_positions": positions[frames]}

    def _volume(self, values: Any, part: Any) -> Volume:
        info = self._describe()
        added = 3 - info.ndim
        values = values.view(np.complex64) if info.is_complex else values
        between, down, across = info.spacing_mm
        spacing = tuple(mm or None for mm in (between * part.frame_step, down, across))
        details = self._details_of(part)
        return Volume(values=values[(0,) * added], spacing_mm=spacing[added:], **details)

    def _expect_idle(self) -> None:
        if self._is_reading:
            raise RuntimeError("a file cannot be read or closed from its own progress function")

    def _describe(self) -> Any:
        self._expect_idle()
        if not self._finalize.alive:
            raise ValueError("the file is closed")
        return io().tl_file_describe(self._handle)

    def _details(self) -> dict[str, Any]:
        """The fields of Contents. The reader's warnings are raised here, each once."""
        info = self._describe()
        details: dict[str, Any] = json.loads(text(info.details))
        for sentence in details["warnings"][self._warned :]:
            warn(sentence)
        self._warned = len(details.pop("warnings"))
        return details | {"format": text(info.format)}

    def _details_of(self, part: Any) -> dict[str, Any]:
        """The stored geometry or repeats are those of the whole file."""
        details = self._details()
        if details["metadata"] and (part.frames, part.rows) != self.shape[:2]:
            details["metadata"].pop("scan", None)
        return details

    def _part(self, frames: slice, rows: slice) -> Any:
        across = _span("frames", frames, self.shape[0])
        down = _span("rows", rows, self.shape[1])
        if down.step != 1:
            raise ValueError("rows take no step")
        counts = {"frames": len(across), "frame_step": across.step, "rows": len(down)}
        return struct("tl_file_part", first_frame=across.start, first_row=down.start, **counts)

    def _stack(self, stack: int, part: Any, progress: Progress | None = None) -> Any:
        """A new array, or None where the file has no such stack."""
        info = self._describe()
        frames, _, columns = info.shapes[stack]
        if not frames:
            return None
        name = text(lib.tl_type_name(info.types[stack]))
        shape = (part.frames or frames, part.rows, columns)
        values = np.empty(shape, f"{name[0]}{int(name[1:]) // 8}")
        array = lib.tl_array_3d(ffi.from_buffer(values), info.types[stack], *shape)
        arguments = (self._handle, stack, part, ffi.addressof(array))
        self._is_reading = True
        try:
            run_on_host(io().tl_file_read, *arguments, progress=progress)
        finally:
            self._is_reading = False
        return values

    def _field(self, stack: int, level: float, part: Any) -> Any:
        band = struct("tl_file_part", first_row=part.first_row, rows=part.rows)
        return self._stack(stack, band) if math.isnan(level) else level


@overload
def read(path: Path, kind: Literal["array"], **options: Any) -> Volume: ...
@overload
def read(path: Path, kind: Literal["scan"], **options: Any) -> Scan: ...
@overload
def read(path: Path, kind: Literal["spectra"], **options: Any) -> Spectra: ...
@overload
def read(path: Path, kind: Literal["calibration"], **options: Any) -> Instrument: ...
@overload
def read(path: Path, kind: Kind = "auto", **options: Any) -> Any: ...
def read(
    path: Path,
    kind: Kind = "auto",
    *,
    frames: slice = _ALL,
    rows: slice = _ALL,
    progress: Progress | None = None,
    **flags: Any,
) -> Volume | Scan | Spectra | Instrument:
    """Reads any file that the command line does, or its `frames` and `rows`.

    A file that shows no other kind is an array. `flags` are those that `tomolith ct --help` lists
    under Geometry and Input, or `tomolith oct --help` under Input, with the same units:
    `shape=(900, 16, 1024), type="u16"` or `angles="0:360", source_axis=410`. As in the command, a
    first look at a scan finds its axis and its open beam, unless `survey=False`.
    """
    with shown(progress) as tell, File(path, kind, progress=tell, **flags) as file:
        return file.read(frames, rows, progress=tell)


def _close(handle: Any) -> None:
    with file_lock:
        io().tl_file_close(handle)


def _typed(name: str, value: Any) -> str:
    if np.ndim(value) and name in ("angles", "vectors", "flats", "darks"):
        raise TypeError(f"{name} takes what follows --{name}, such as a file's name, not an array")
    return as_typed(value)


def _span(name: str, picked: slice, total: int) -> range:
    if not isinstance(picked, slice):
        raise TypeError(f"{name} must be a slice, as in slice(10, 20), not {picked!r}")
    span = range(total)[picked]
    if not span or span.step < 1:
        raise ValueError(f"{name}={picked} must pick some of the file's {total}, in rising order")
    return span


def _fit_positions(details: dict[str, Any], part: Any) -> None:
    """Keeps of a recording's repeats and spacing what is true of this part."""
    settings, untrue = details["settings"], []
    along, across = (settings.get(name, 1) for name in ("repeats", "ascan-repeats"))
    step = part.frame_step if part.frames > 1 else along
    if step > 1 or part.first_frame % along or part.frames % along:
        untrue += ["repeats", "pixel"] if step % along else ["repeats"]
        if "pixel" in settings:
            pixel = np.ravel(settings["pixel"]).tolist()
            settings["pixel"] = [pixel[0], pixel[-1] * step / along]
    if part.first_row % across or part.rows % across:
        untrue += ["ascan-repeats", "pixel"]
    for name in untrue:
        settings.pop(name, None)
        details["origins"].pop(name, None)


def _table(pointer: Any, count: int) -> Any:
    return np.frombuffer(ffi.buffer(pointer[0:count])).copy() if pointer else None


def _geometry_of(scan: Any, grid: Any) -> Geometry:
    middle = (grid.center_x_mm, grid.center_y_mm, grid.center_z_mm)
    volume = {"size": grid.size, "voxel_mm": grid.voxel_mm, "volume_center_mm": middle}
    if scan.vectors:
        vectors = _table(scan.vectors, lib.TL_CT_VECTOR_VALUES * scan.views).reshape(scan.views, -1)
        return Geometry.from_vectors(vectors, scan.rows, scan.columns, slices=grid.slices, **volume)
    members = {name: getattr(scan, name) for name in _PLAIN_MEMBERS}
    members["beam"] = word_of("tl_beam", scan.beam)
    members["detector"] = word_of("tl_detector", scan.detector)
    if scan.beam == lib.TL_BEAM_PARALLEL:
        del members["source_axis_mm"], members["source_detector_mm"]
    if scan.beam == lib.TL_BEAM_CONE:
        volume["slices"] = grid.slices
        members["heights_mm"] = _table(scan.heights_mm, scan.views)
        if scan.spot_shifts_mm:
            members["spot_shifts_mm"] = _table(scan.spot_shifts_mm, 3 * scan.views).reshape(-1, 3)
    else:
        del members["center_row"]
    return Geometry(_table(scan.angles_rad, scan.views), rows=scan.rows, **members, **volume)
