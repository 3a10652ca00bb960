"""The page of `tomolith view`, served from this process."""

from __future__ import annotations

import atexit
import dataclasses
import html
import threading
from typing import TYPE_CHECKING, Any, Literal

from ._calls import run_on_host
from ._contents import Result, Scan, Spectra, Volume
from ._io import as_typed, c_text, file_lock, io
from ._jobs import _flags_of, _plain_value, _stands_for_a_file
from ._library import ffi, lib, struct, text
from ._sites import HOST
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Self

Mode = Literal["auto", "ct", "oct", "volume"]

_MODES = {Scan: "ct", Spectra: "oct", Volume: "volume", Result: "volume"}


class Viewer:
    """What `view()` gives. It serves its `address` until it is closed, or Python ends."""

    def __init__(self, source: Any, mode: Mode, port: int, flags: dict[str, Any]) -> None:
        shown = _MODES.get(type(source), mode) if mode == "auto" else mode
        if shown == "volume" or (shown == "auto" and not flags):
            source = _on_host(source)
        self._source = Source(source)
        texts, self._arrays = _split(self._source.flags | flags)
        words = [c_text(word) for pair in texts.items() for word in pair]
        names = [c_text(name) for name in self._arrays]
        lists = {
            "flags": ffi.new("char *[]", [*words, ffi.NULL]),
            "array_names": ffi.new("char *[]", [*names, ffi.NULL]),
            "arrays": ffi.new("tl_array[]", [it.members() for it in self._arrays.values()]),
        }
        options = struct("tl_viewer_options", mode=shown, port=port, **lists)
        made = ffi.new("tl_viewer **")
        self._source.site.synchronize()
        with file_lock:
            run_on_host(io().tl_viewer_start, self._source.struct, options, made)
        self._handle, self._closed = made[0], threading.Event()
        self.address = text(io().tl_viewer_get_address(self._handle))
        atexit.register(self.close)  # which also keeps the viewer and its arrays alive

    def __repr__(self) -> str:
        return f"<tomolith.Viewer, {'closed' if self._closed.is_set() else f'at {self.address}'}>"

    def _repr_html_(self) -> str:
        address = html.escape(self.address)
        return (
            f'<iframe src="{address}" title="Tomolith" allow="clipboard-write" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
            f'<a href="{address}" target="_blank" rel="noopener">Open in a tab of its own</a>'
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait(self) -> None:
        """For a script: prints the address, and serves until Ctrl-C or `close()`."""
        print(self.address, flush=True)
        with self:
            self._closed.wait()

    def close(self) -> None:
        """Stops serving, and cancels a run that is under way."""
        with file_lock:
            io().tl_viewer_stop(self._handle)
            self._handle = ffi.NULL
        self._closed.set()
        atexit.unregister(self.close)


def _on_host(volume: Any) -> Any:
    """The server reads the planes of a volume itself, and so needs it on the host."""
    if isinstance(volume, Volume):
        return dataclasses.replace(volume, values=HOST.adopt(volume.values))
    if isinstance(volume, Result) and volume.volume is not None:
        return dataclasses.replace(volume, volume=HOST.adopt(volume.volume))
    return HOST.adopt(volume) if hasattr(volume, "shape") else volume


def _split(flags: dict[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    """The texts and the arrays, by the names of their flags."""
    known = _flags_of(lib.TL_JOB_OCT) | _flags_of(lib.TL_JOB_CT)
    texts, arrays = {}, {}
    for keyword, given in flags.items():
        if (flag := known.get(keyword)) is None:
            raise TypeError(f"ct and oct have no flag {keyword!r}; see `tomolith view --help`")
        value = _plain_value(flag, given)
        if flag.names_input and _stands_for_a_file(flag, value):
            arrays[flag.name] = HOST.read(value)
        elif value is not None:
            texts[flag.name] = as_typed(value, flag.separator)
    return texts, arrays


def view(source: Any, /, *, mode: Mode = "auto", port: int = 0, **flags: Any) -> Viewer:
    """Serves the page of `tomolith view`, and returns at once. A notebook shows it in the cell.

    `source` and the keywords are those of `reconstruct()` or `reconstruct_oct()`; a Volume or a
    Result is shown as it is. So is a bare array, unless `mode` or a keyword makes it a scan or a
    recording. Arrays are read in place, and must not change while the viewer is open. With a
    notebook on another machine, give a `port`, and forward it under the same number.
    """
    return Viewer(source, mode, port, flags)
