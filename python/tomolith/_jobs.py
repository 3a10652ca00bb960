"""Whole jobs, as the command line runs them."""

from __future__ import annotations

import builtins
import contextlib
import difflib
import functools
import itertools
import json
import os
import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ._calibration import Calibration
from ._calls import Progress, run_on_host, shown, with_residual
from ._contents import Result
from ._denoiser_call import DenoiserCall, DenoiserFunction
from ._devices import thread_limit
from ._following import Arrival, wait_for_end
from ._io import as_typed, c_text, file_lock, io
from ._library import ffi, invoke, number_of, struct, text, warn
from ._sites import HOST, Array
from ._sources import Source
from ._views import TYPE_NAMES, Shape, View

if TYPE_CHECKING:
    from typing_extensions import Self

Command = Literal["ct", "oct", "denoise", "project"]
Plane = Literal["axial", "coronal", "sagittal", "projection", "sinogram"]


class _Flag(NamedTuple):
    name: str
    names_input: bool
    separator: str
    takes_pair: bool


@functools.cache
def _flags_of(kind: int) -> dict[str, _Flag]:
    """The C library's table of options, by keyword."""
    flag, flags = struct("tl_job_flag"), {}
    for index in itertools.count():
        if io().tl_job_get_flag(kind, index, flag, ffi.NULL):
            break
        name, takes_pair = text(flag.name), not {":", ","}.isdisjoint(text(flag.argument))
        row = _Flag(name, bool(flag.names_input), flag.separator.decode(), takes_pair)
        flags[name.replace("-", "_")] = row
    return flags


def _lists_files(value: Any) -> bool:
    """For a flag that may be repeated."""
    is_list = isinstance(value, tuple | list) and len(value) > 0
    return is_list and all(isinstance(it, str | os.PathLike) for it in value)


def _plain_value(flag: _Flag, value: Any) -> Any:
    """A calibration becomes an array, and a list of files one text."""
    if isinstance(value, Calibration):
        return np.stack([value.positions, value.phase_rad])
    return "\n".join(map(os.fsdecode, value)) if flag.names_input and _lists_files(value) else value


def _stands_for_a_file(flag: _Flag, value: Any) -> bool:
    """An array does, but not a number, nor a pair that the flag takes, such as START, STOP."""
    if isinstance(value, tuple | list):
        return np.size(value) > 1 + flag.takes_pair
    return isinstance(value, range) or getattr(value, "ndim", 0) > 0


class Job:
    """A command that stays open: change a flag with `update()`, and make a `slice()` again.

    The source and the keywords are those of `reconstruct()`. A job keeps what a change does not
    bear on: the device, the open file, the axis and the plans. Arrays are read in place, so they
    must not change while it is open. Threads may share a job; their calls take turns.
    """

    def __init__(self, command: Command, source: Any, /, **flags: Any) -> None:
        self._command, kind = command, number_of("tl_job_kind", command, "command")
        self._flags, self._source = _flags_of(kind), Source(source)
        self._values: dict[str, Any] = {}
        self._arrays: dict[str, Any] = {}
        self._denoiser: DenoiserCall | None = None
        self._warned: set[str] = set()
        self._writes = True
        self._lock, self._is_running = threading.RLock(), False
        made = ffi.new("tl_job **")
        invoke(io().tl_job_create, kind, self._source.struct, ffi.NULL, made)
        self._handle, self._finalize = made[0], weakref.finalize(self, _destroy, made[0])
        flags |= {key: it for key, it in self._source.flags.items() if flags.get(key) is None}
        self.update(**flags | ({"threads": thread_limit()} if thread_limit() else {}))

    def __repr__(self) -> str:
        return f"<tomolith.Job {self._command}, with {', '.join(self._values) or 'no flags'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._finalize.alive:
                self._expect_idle()
            self._finalize()

    def update(self, **flags: Any) -> None:
        """Sets flags; None takes one back. If one is refused, the job stays as it was."""
        for keyword in flags.keys() - self._flags.keys() - {"denoiser"}:
            near = difflib.get_close_matches(keyword, self._flags, 1)
            hint = (
                f"did you mean {near[0]!r}?" if near else f"see `tomolith {self._command} --help`"
            )
            raise TypeError(f"{self._command} has no flag {keyword!r}; {hint}")
        with self._turn(), contextlib.ExitStack() as undo:
            self._allow_files(True)
            # Flags that go are taken back first, so that their rivals can be set.
            for keyword in sorted(flags, key=lambda keyword: flags[keyword] is not None):
                before = self._values.get(keyword)
                self._set(keyword, flags[keyword])
                undo.callback(self._set, keyword, before)
            undo.pop_all()

    @property
    def summary(self) -> dict[str, Any]:
        """What --json prints, as far as the job has come."""
        with self._turn():
            summary: dict[str, Any] = json.loads(text(io().tl_job_get_summary(self._handle)))
            return summary

    def resolve(self, progress: Progress | None = None) -> Shape:
        """Settles every setting, and gives the shape of the output: (frames, rows, columns).

        A series has the number of its volumes before those.
        """
        with self._turn():
            output = self._resolve(progress)
            return _shape_of(output) if output.volumes else tuple(output.frames.shape)[:3]

    def run(self, *, out: Array | None = None, progress: Progress | None = None) -> Result:
        """Makes the whole output: into the file of `output=`, or else into `out` or a new array."""
        with self._turn(), shown(progress) as progress:
            output, volume = self._resolve(progress), None
            spacing = (None, *(mm or None for mm in output.spacing_mm))[-len(_shape_of(output)) :]
            metadata = json.loads(text(output.metadata) or "null")
            if out is None and "output" in self._values:
                self._call(io().tl_job_run, ffi.NULL, 0, progress=progress)
            elif output.frames.shape[0] < 0:
                raise ValueError("the length of a pipe is not known in advance; give output=")
            else:
                volume = self._make(output, 0, _shape_of(output), out, progress)
            summary = self.summary
            if metadata and self._command == "ct" and "value-slope" in metadata:
                # The run may have widened the range.
                metadata |= {key: summary[key] for key in ("value-slope", "value-intercept")}
                metadata["settings"]["range"] = summary["range"]
            return Result(volume, summary, spacing, metadata)

    def slice(
        self, index: int, *, out: Array | None = None, progress: Progress | None = None
    ) -> Array:
        """Makes one slice, B-scan or view, as it is in the whole output. It writes no file.

        For integer CT output without `range=`, the first call computes all slices to find it.
        """
        with self._turn(), shown(progress) as progress:
            output = self._resolve(progress, writes=False)
            count, rows, columns = tuple(output.frames.shape)[:3]
            if any(map(self.summary.get, ("output", "preview"))):
                raise ValueError("the config file names an output, and a slice writes no file")
            if count < 0:
                raise ValueError("the length of a pipe is not known in advance; give lines=")
            if not -count <= index < count:
                raise IndexError(f"there is no slice {index}, as the output has {count}")
            return self._make(output, range(count)[index], (rows, columns), out, progress)

    def poll(self) -> Arrival:
        """With `follow=True`: takes in the views that have come, and does not wait for more.

        From then on, `plane()` and `slice()` use those. `run()` always waits for the scan to end.
        """
        arrival = struct("tl_job_arrival")
        with self._turn(), self._files():
            invoke(io().tl_job_poll, self._handle, arrival)
        flags = bool(arrival.is_complete), bool(arrival.has_changed)
        return Arrival(arrival.views, arrival.expected_views or None, *flags)

    def hold_estimates(self, progress: Progress | None = None) -> None:
        """Sets the flags of a CT job's axis to what the scan shows, for tuning them by eye.

        Another number for one of them then takes effect with no new look at the scan.
        """
        with self._turn():
            self._call(io().tl_job_hold_estimates, progress=progress)
            for keyword, flag in self._flags.items():
                typed = io().tl_job_get_value(self._handle, c_text(flag.name))
                if typed and self._values.get(keyword, "auto") == "auto":
                    self._values[keyword] = text(typed)

    def plane(
        self,
        kind: Plane,
        index: int | None = None,
        *,
        bin: int = 1,
        window: tuple[builtins.slice, builtins.slice] = np.s_[:, :],
        progress: Progress | None = None,
    ) -> Array:
        """Makes one plane of a CT job from the scan, as a float32 NumPy array.

        The kinds "axial", "coronal" and "sagittal" give `volume[index]`, `volume[:, index]` and
        `volume[:, :, index]`. "projection" and "sinogram" give the line integrals of one view or
        row. The default `index` is the middle. Each pixel stands for `bin` voxels along every
        axis, and `window` picks some of those pixels, as in `np.s_[100:300, :]`.
        """
        plane, extents = struct("tl_plane"), struct("tl_job_extents")
        plane.kind, plane.bin = number_of("tl_plane_kind", kind, "kind"), bin
        with self._turn(), shown(progress) as progress:
            self._call(io().tl_job_get_extents, extents, progress=progress)
            of_scan = kind in ("projection", "sinogram")
            sides = list(extents.integrals if of_scan else extents.volume)
            count = sides.pop(plane.kind % 3)
            plane.index = count // 2 if index is None else index + count * (-count <= index < 0)
            rows, columns = (
                range(max(side // max(bin, 1), 1))[part]
                for side, part in zip(sides, window, strict=True)
            )
            if rows.step != 1 or columns.step != 1:
                raise ValueError("a window takes no step; give bin=")
            plane.first_row, plane.first_column = rows.start, columns.start
            made, view = HOST.output(None, (len(rows), len(columns)))
            self._call(io().tl_job_get_plane, plane, view.struct(), progress=progress)
            return made

    def _fill_integrals(self, integrals: View, progress: Progress | None) -> None:
        with self._turn():
            self._call(io().tl_job_get_integrals, integrals.struct(), 0, progress=progress)

    def _expect_idle(self) -> None:
        if self._is_running:
            raise RuntimeError("a job cannot be used from its own progress function or denoiser")
        if not self._finalize.alive:
            raise ValueError("the job is closed")

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._expect_idle()
            yield

    def _set(self, keyword: str, value: Any) -> None:
        if keyword == "denoiser":
            self._set_denoiser(value)
        else:
            self._set_flag(keyword, value)
        self._values[keyword] = value
        if value is None:
            del self._values[keyword]

    def _set_denoiser(self, function: DenoiserFunction | None) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"denoiser must be a function, not {type(function).__name__}")
        call = None if function is None else DenoiserCall(function, self._source.site)
        pointers = call.members().values() if call else (ffi.NULL, ffi.NULL)
        with self._files():
            invoke(io().tl_job_set_denoiser, self._handle, *pointers)
        self._denoiser = call

    def _set_flag(self, keyword: str, value: Any) -> None:
        flag, view = self._flags[keyword], None
        value = _plain_value(flag, value)
        with self._files():
            if flag.names_input and _stands_for_a_file(flag, value):
                view = HOST.read(value)
                invoke(io().tl_job_set_array, self._handle, c_text(flag.name), view.struct())
            else:
                typed = ffi.NULL if value is None else c_text(as_typed(value, flag.separator))
                invoke(io().tl_job_set, self._handle, c_text(flag.name), typed)
        self._arrays[keyword] = view

    def _allow_files(self, writes: bool) -> None:
        """A job that has these flags makes all frames, so a slice is made without them."""
        if writes != self._writes:
            for name in self._values.keys() & {"output", "preview", "resume"}:
                typed = c_text(as_typed(self._values[name])) if writes else ffi.NULL
                with file_lock:
                    invoke(io().tl_job_set, self._handle, c_text(name), typed)
            self._writes = writes

    def _files(self) -> contextlib.AbstractContextManager[Any]:
        """Jobs that are all in memory need not wait for each other."""
        has_paths = any(
            (isinstance(value, str | os.PathLike) or _lists_files(value))
            and (self._flags[keyword].names_input or keyword in ("output", "preview"))
            for keyword, value in self._values.items()
        )
        return file_lock if has_paths or self._source.is_file else contextlib.nullcontext()

    def _call(self, function: Any, *arguments: Any, progress: Progress | None) -> None:
        """The job's warnings are raised here, each once."""
        self._source.site.synchronize()
        denoising = self._denoiser.passing_on() if self._denoiser else contextlib.nullcontext()
        with self._files(), shown(progress) as tell, denoising:
            try:
                self._is_running = True
                told = with_residual(tell, self._latest_iteration)
                run_on_host(function, self._handle, *arguments, progress=told)
            finally:
                self._is_running = False
        for sentence in self.summary["warnings"]:
            if sentence not in self._warned:
                self._warned.add(sentence)
                warn(sentence)

    def _latest_iteration(self) -> tuple[int, float]:
        residual = ffi.new("double *")
        return io().tl_job_get_iteration(self._handle, residual), residual[0]

    def _resolve(self, progress: Progress | None, writes: bool = True) -> Any:
        self._allow_files(writes)
        # Waiting here leaves other threads free to use files. OCT works on a pipe as it comes.
        if writes and self._command == "ct" and self._values.get("follow"):
            wait_for_end(self.poll, progress)
        output = struct("tl_job_output")
        self._call(io().tl_job_resolve, output, progress=progress)
        return output

    def _make(
        self, output: Any, first: int, shape: Shape, out: Array | None, progress: Progress | None
    ) -> Array:
        site, frames = self._source.site, output.frames
        channels = tuple(frames.shape)[3 : frames.ndim]
        is_complex = channels == (2,)
        target = site.as_pairs(out, shape) if is_complex and out is not None else out
        inputs = () if self._source.is_file else (self._source.data,)
        made, view = site.output(target, shape + channels, *inputs, dtype=TYPE_NAMES[frames.type])
        if len(shape) == 4:
            view = view.joined()
        while len(view.shape) < frames.ndim:
            view = view.with_axis(0)
        self._call(io().tl_job_run, view.struct(), first, progress=progress)
        return out if out is not None else site.as_complex(made) if is_complex else made


def _shape_of(output: Any) -> Shape:
    frames, rows, columns = tuple(output.frames.shape)[:3]
    if output.volumes:
        return output.volumes, frames // output.volumes, rows, columns
    return (frames, rows, columns)[3 - output.ndim :]


def _destroy(handle: Any) -> None:
    with file_lock:
        io().tl_job_destroy(handle)


def reconstruct(
    source: Any, /, *, out: Array | None = None, progress: Progress | None = None, **flags: Any
) -> Result:
    """Does what `tomolith ct` does, with the same bits.

    `source` is a path, a Scan from `read()`, or an array [view][row][column] or [view][column] on
    any device. The keywords are the flags of `tomolith ct --help`, with `_` for `-` and with the
    same units: `rings=True, angles="0:180", slices=slice(2, 9), pixel=(0.2, 0.4)`. A flag that
    names a file also takes an array in its place: `flats=`, `darks=`, `angles=` in degrees, and
    `vectors=`. `denoiser=` makes a function the prior of `mbir`, as in `solve()`.

    The result's `volume` is of the source's kind and on its device, or is None with `output=`. Its
    `summary` is what `--json` prints. `progress=True` shows a bar.
    """
    with Job("ct", source, **flags) as job:
        return job.run(out=out, progress=progress)


def reconstruct_oct(
    source: Any, /, *, out: Array | None = None, progress: Progress | None = None, **flags: Any
) -> Result:
    """Does what `tomolith oct` does, with the same bits.

    `source` is a path, Spectra from `read()`, or an array [bscan][ascan][sample] on any device. The
    rest is as in `reconstruct()`, with the flags of `tomolith oct --help`. `background=`,
    `wavelengths=`, `resample=`, `chirp=` and `dispersion=` also take arrays, and `calibration=` a
    Calibration.
    """
    with Job("oct", source, **flags) as job:
        return job.run(out=out, progress=progress)
