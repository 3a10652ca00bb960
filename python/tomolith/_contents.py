"""What `read()` returns for each kind of file, and what a job returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calibration import Calibration
from ._geometry import Geometry
from ._pictures import png_of
from ._sites import Array, on_host


def _brief(array: Array) -> str:
    """As in "4 x 512 x 512 float32"."""
    return f"{' x '.join(map(str, array.shape))} {str(array.dtype).rpartition('.')[2]}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contents:
    """What is known of any file."""

    format: str
    notes: list[str]  #: what the reader assumed or passed over
    settings: dict[str, Any]  #: what the file states, the flags and what was found, keyed by flag
    metadata: dict[str, Any] | None  #: what Tomolith stored in a file, or what DICOM states
    #: of each setting: "given", "stated" by the file, "found" in the data, or "default"
    origins: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Volume(Contents):
    """A volume, a picture or any other array, with the type and the dimensions that it has."""

    values: NDArray[Any]
    spacing_mm: tuple[float | None, ...]  #: along each axis

    def __repr__(self) -> str:
        return f"<tomolith.Volume {_brief(self.values)}, from {self.format}>"

    def _repr_png_(self) -> bytes | None:
        return png_of(self.values, self.metadata)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scan(Contents):
    """A CT scan, for `fbp(scan)`, `solve(scan)`, `correct(scan)` and `find_axis(scan)`."""

    projections: NDArray[Any]  #: [view][row][column], of the file's type
    flats: NDArray[Any] | float | None  #: frames or one level; None for line integrals
    darks: NDArray[Any] | float | None
    geometry: Geometry | None  #: None, with a warning, if the file says too little
    object_width: float | None  #: as measured, for the argument of `fbp()`
    #: for flats from several times: the series of each frame, and each view's place among those
    flat_series: NDArray[np.int64] | None = None
    flat_positions: NDArray[np.float64] | None = None

    def __repr__(self) -> str:
        beam = "no geometry" if self.geometry is None else f"{self.geometry.beam} beam"
        flats = "no flats" if self.flats is None else "with flats"
        return f"<tomolith.Scan {_brief(self.projections)}, {beam}, {flats}, from {self.format}>"

    @property
    def angles_rad(self) -> NDArray[np.float64] | None:
        return None if self.geometry is None else self.geometry.angles_rad


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spectra(Contents):
    """An OCT recording, for `oct(recording)`. The tables are those that the file has of its own."""

    spectra: NDArray[Any]  #: [bscan][ascan][sample]; packed or shifted samples become float32
    backgrounds: NDArray[np.float64] | None  #: [bscan][sample]
    positions: NDArray[np.float64] | None  #: the raw position at which each sample is to be read
    scale: float  #: from counts to the maker's units
    channels: int = 1  #: side by side along the last axis, also in the tables
    dispersion_factor: float = 0  #: as the maker states it; other than 0, the dispersion is sought

    def __repr__(self) -> str:
        return f"<tomolith.Spectra {_brief(self.spectra)}, from {self.format}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Instrument(Contents, Calibration):
    """A Calibration from a file, which has no peaks."""

    def __repr__(self) -> str:
        return f"<tomolith.Instrument for {len(self.positions)} samples>"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a job made. A notebook shows its middle slice."""

    volume: Array | None  #: of the source's kind and on its device; None with `output=`
    summary: dict[str, Any]  #: what --json prints
    spacing_mm: tuple[float | None, ...]  #: along each axis
    metadata: dict[str, Any] | None  #: what Tomolith stores in a file of this volume

    def __repr__(self) -> str:
        made = f"in {self.summary['output']!r}" if self.volume is None else _brief(self.volume)
        warnings = f", {count} warning(s)" if (count := len(self.summary["warnings"])) else ""
        return f"<tomolith.Result {made}, {self.summary['seconds']['total']:.3g} s{warnings}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self.volume is None:
            raise ValueError(f"this result is in {self.summary['output']}; read() that file")
        values = np.asarray(on_host(self.volume), dtype)
        return values.copy() if copy else values

    def _repr_png_(self) -> bytes | None:
        return None if self.volume is None else png_of(self.volume, self.metadata)
