"""What `read()` returns for each kind of file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calibration import Calibration
from ._geometry import Geometry


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """What is known of any file."""

    format: str
    notes: list[str]  #: what the reader assumed or passed over
    settings: dict[str, Any]  #: what the file states, the flags and what was found, keyed by flag
    metadata: dict[str, Any] | None  #: what Tomolith stored in a file of its own


@dataclass(frozen=True, eq=False, kw_only=True)
class Volume(Contents):
    """A volume, a picture or any other array, with the type and the dimensions that it has."""

    values: NDArray[Any]
    spacing_mm: tuple[float | None, ...]  #: along each axis


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan(Contents):
    """A CT scan, for `fbp(scan)`, `solve(scan)`, `correct(scan)` and `find_axis(scan)`."""

    projections: NDArray[Any]  #: [view][row][column], of the file's type
    flats: NDArray[Any] | float | None  #: frames or one level; None for line integrals
    darks: NDArray[Any] | float | None
    geometry: Geometry | None  #: None, with a warning, if the file says too little
    object_width: float | None  #: as measured, for the argument of `fbp()`

    @property
    def angles_rad(self) -> NDArray[np.float64] | None:
        return None if self.geometry is None else self.geometry.angles_rad


@dataclass(frozen=True, eq=False, kw_only=True)
class Spectra(Contents):
    """An OCT recording, for `oct(recording)`. The tables are those that the file has of its own."""

    spectra: NDArray[Any]  #: [bscan][ascan][sample]; packed or shifted samples become float32
    backgrounds: NDArray[np.float64] | None  #: [bscan][sample]
    positions: NDArray[np.float64] | None  #: the raw position at which each sample is to be read
    scale: float  #: from counts to the maker's units


@dataclass(frozen=True, eq=False, kw_only=True)
class Instrument(Contents, Calibration):
    """A Calibration from a file, which has no peaks."""
