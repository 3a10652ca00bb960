"""From a path, an array or what `read()` gave to the C library's description of a source."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np

from ._contents import Instrument, Result, Scan, Spectra, Volume
from ._geometry import doubles, expect_geometry
from ._io import c_text
from ._library import ffi, struct
from ._sites import HOST, Array, Site, holds_whole_numbers, site_of, table
from ._views import View

# What a scan's metadata says about its volume: the patient, the position, and Hounsfield units.
_CLINICAL = ("dicom", "table-position", "water-per-mm")


class Source:
    """A tl_source, with all that it points to. Results are made at its `site`."""

    def __init__(self, given: Any) -> None:
        self.struct = struct("tl_source")
        self.site: Site = HOST
        self.is_file = isinstance(given, str | os.PathLike)
        self.flags: dict[str, Any] = {}  # what the source states, and the struct has no room for
        self._owners: list[Any] = []
        if self.is_file:
            self.struct.path = self._own(c_text(os.fsdecode(given)))
        elif isinstance(given, Scan):
            self._take_scan(given)
        elif isinstance(given, Spectra):
            self._take_spectra(given)
        elif isinstance(given, Volume | Result):
            self._take_volume(given)
        elif isinstance(given, Instrument):
            raise TypeError("a calibration is no source; give it as calibration=")
        else:
            self._take_data(given)

    def _own(self, pointer: Any) -> Any:
        self._owners.append(pointer)
        return pointer

    def _take_data(self, data: Array) -> None:
        self.site = site_of(data)
        self.data: View = self.site.read_packed(data)
        self.struct.data = self.data.members()
        self.struct.holds_counts = holds_whole_numbers(data)

    def _take_metadata(self, metadata: dict[str, Any]) -> None:
        self.struct.metadata = self._own(c_text(json.dumps(metadata)))

    def _take_table(self, name: str, values: Array | None, *shape: int) -> None:
        if values is None:
            return
        if (values := table(values)).shape != shape:
            raise ValueError(f"{name} has shape {values.shape}, but the data need {shape}")
        setattr(self.struct, name, self._own(doubles(values)))

    def _take_volume(self, volume: Volume | Result) -> None:
        values = volume.values if isinstance(volume, Volume) else volume.volume
        if values is None:
            raise ValueError("this result is in its output file; give that file's name")
        self._take_data(values)
        self.struct.spacing_mm = [it or 0 for it in (0, 0, 0, *volume.spacing_mm)[-3:]]
        if volume.metadata is not None:
            self._take_metadata(volume.metadata)

    def _take_field(self, name: str, given: Array | None) -> None:
        if given is None:
            return
        if (view := self._own(HOST.read(given))).shape:
            setattr(self.struct, f"{name}s", view.members())
        else:
            setattr(self.struct, f"{name}_level", float(view.owner))

    def _take_scan(self, scan: Scan) -> None:
        source = self.struct
        self._take_data(scan.projections)
        clinical = {key: it for key, it in (scan.metadata or {}).items() if key in _CLINICAL}
        self._take_metadata({"content": "scan"} | clinical)
        self._take_field("flat", scan.flats)
        self._take_field("dark", scan.darks)
        if scan.geometry is not None:
            rows = self.data.shape[1] if len(self.data.shape) == 3 else 1
            geometry = self._own(expect_geometry(scan.geometry))
            structs = geometry._structs(None if geometry.beam == "cone" else rows)
            source.geometry, source.grid = self._own(structs)
        if scan.flat_series is not None and source.flats.data:
            series = np.ascontiguousarray(scan.flat_series, np.int64)
            if series.shape != (source.flats.shape[0],):
                raise ValueError("flat_series needs one value for each frame of the flats")
            source.flat_series = self._own(ffi.from_buffer("int64_t[]", series))
            self._take_table("flat_positions", scan.flat_positions, self.data.shape[0])
        source.lacks_pitch = scan.origins.get("pixel") == "default"
        source.lacks_angles = scan.geometry is not None and scan.origins.get("angles") == "default"
        source.holds_integrals = scan.settings.get("values") == "attenuation"
        if scan.origins.get("beam-hardening") == "stated":
            self.flags["beam_hardening"] = scan.settings["beam-hardening"]
        source.object_width = scan.object_width or 0
        source.energy_kev = scan.settings.get("energy", 0)
        source.distance_mm = scan.settings.get("distance", 0)
        source.binned_columns = scan.settings.get("bin", [1])[0]

    def _take_spectra(self, recording: Spectra) -> None:
        source, settings = self.struct, recording.settings
        self._take_data(recording.spectra)
        self._take_metadata({"content": "OCT spectra"})
        shape = (1, 1, *self.data.shape)
        self._take_table("backgrounds", recording.backgrounds, shape[-3], shape[-1])
        self._take_table("positions", recording.positions, shape[-1])
        source.scale, source.channels = recording.scale, recording.channels
        source.dispersion_factor = recording.dispersion_factor
        source.repeats = settings.get("repeats", 0)
        source.ascan_repeats = settings.get("ascan-repeats", 0)
        pixel = np.ravel(settings.get("pixel", 0))
        source.spacing_mm = [pixel[-1], pixel[0], settings.get("depth-pixel", 0)]
