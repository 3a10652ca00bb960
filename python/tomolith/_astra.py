"""ASTRA's geometry dictionaries as a Geometry.

In 2D the conventions are the same. In 3D, ASTRA's rows and slices count upward, so z is negated
here, which keeps both in their order; its lines count toward +y, so those are reversed.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Fields = dict[str, Any]
Floats = NDArray[np.float64]

_BEAMS = {"parallel": "parallel", "parallel3d": "parallel", "fanflat": "fan", "cone": "cone"}
_TOLERANCE = 1e-5  # of the detector's width; ASTRA keeps its own copies in float32


def _axis(volume: Mapping[str, Any], letter: str, key: str) -> tuple[int, float, float]:
    """The voxels along an axis, their size, and the middle."""
    count, window = int(volume[key]), volume.get("option", volume.get("options", {}))
    low = float(window.get(f"WindowMin{letter}", -count / 2))
    high = float(window.get(f"WindowMax{letter}", count / 2))
    return count, (high - low) / count, (high + low) / 2


def _agree(first: Any, second: Any, scale: float) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=_TOLERANCE * scale))


def _grid(volume: Mapping[str, Any]) -> Fields:
    size, voxel_mm, x = _axis(volume, "X", "GridColCount")
    lines, line_mm, y = _axis(volume, "Y", "GridRowCount")
    if not _agree(line_mm, voxel_mm, voxel_mm):
        raise ValueError(f"voxels must be square in a slice, not {line_mm:g} x {voxel_mm:g}")
    made = {"size": size, "voxel_mm": voxel_mm, "volume_center_mm": (x, y, 0.0)}
    return made | {"lines": None if lines == size else lines}


def _from_angles(projection: Mapping[str, Any], beam: str, is_3d: bool) -> Fields:
    made = {"angles_rad": projection["ProjectionAngles"]}
    made["pitch_mm"] = float(projection["DetectorSpacingX" if is_3d else "DetectorWidth"])
    if is_3d:
        made["row_pitch_mm"] = float(projection["DetectorSpacingY"])
    if beam != "parallel":
        made["source_axis_mm"] = source = float(projection["DistanceOriginSource"])
        made["source_detector_mm"] = source + float(projection["DistanceOriginDetector"])
    return made


def _from_circle(vectors: Floats, beam: str, rows: int, columns: int) -> Fields | None:
    """The fields of vectors [view][4][3] that turn an upright detector about z, else None."""
    angles = np.unwrap(np.arctan2(vectors[:, 2, 1], vectors[:, 2, 0]))
    cosine, sine = np.cos(angles)[:, None], np.sin(angles)[:, None]
    x, y, z = np.moveaxis(vectors, 2, 0)
    at_rest = np.stack([x * cosine + y * sine, y * cosine - x * sine, z], axis=2)
    source, middle, column, row = at_rest.mean(axis=0)
    if beam == "parallel":  # neither the ray's length nor the detector's distance matters
        at_rest[:, 0] /= at_rest[:, 0, 1:2] / (column[0] * columns)
        at_rest[:, 1, 1] = middle[1] = 0
        source = np.array([0, column[0] * columns, 0])
    upright = np.array([[0, source[1], 0], middle, [column[0], 0, 0], [0, 0, row[2]]])
    counts = np.array([1, 1, columns, rows])[:, None]
    faces_axis = beam == "parallel" or source[1] < min(0, middle[1])
    scale = max(column[0] * columns, abs(source[1]) / 10)
    if not (faces_axis and row[2] < 0 and _agree(at_rest * counts, upright * counts, scale)):
        return None
    made = {"angles_rad": angles, "pitch_mm": column[0], "row_pitch_mm": -row[2]}
    made["center_column"] = (columns - 1) / 2 - middle[0] / column[0]
    made["center_row"] = (rows - 1) / 2 - middle[2] / row[2]
    if beam != "parallel":
        made |= {"source_axis_mm": -source[1], "source_detector_mm": middle[1] - source[1]}
    return made


def _from_vectors(given: Any, beam: str, rows: int | None, columns: int) -> Fields:
    vectors = np.array(given, np.float64)
    if vectors.ndim != 2 or vectors.shape[1] != (12 if rows else 6):
        raise ValueError(f"Vectors of shape {vectors.shape} do not fit this type of geometry")
    if rows:
        vectors = vectors.reshape(-1, 4, 3) * (1, 1, -1)
    else:
        vectors = np.pad(vectors.reshape(-1, 3, 2), ((0, 0), (0, 1), (0, 1)))
        vectors[:, 3, 2] = -1
    if made := _from_circle(vectors, beam, rows or 1, columns):
        return made if rows else made | {"row_pitch_mm": None, "center_row": None}
    if beam != "cone":
        raise ValueError(
            "in parallel and fan beam, the vectors must turn one upright detector about the origin"
        )
    return {"angles_rad": None, "vectors": vectors.reshape(-1, 12)}


def _add_slices(made: Fields, volume: Mapping[str, Any]) -> None:
    slices, slice_mm, z = _axis(volume, "Z", "GridSliceCount")
    if made["beam"] == "cone":
        if not _agree(slice_mm, made["voxel_mm"], slice_mm):
            made["slice_spacing_mm"] = slice_mm
        made |= {"slices": slices, "volume_center_mm": (*made["volume_center_mm"][:2], -z)}
        return
    level = (slices - 1) / 2 - z / slice_mm
    row_level = made.pop("center_row", (made["rows"] - 1) / 2)
    spacings = (made["row_pitch_mm"], slice_mm, slice_mm)
    if slices != made["rows"] or not (_agree(*spacings) and _agree(row_level, level, slices)):
        raise ValueError("in parallel beam, each slice must lie level with one detector row")


def fields_from_astra(projection: Mapping[str, Any], volume: Mapping[str, Any]) -> Fields:
    try:
        kind = projection["type"]
        if (beam := _BEAMS.get(kind.removesuffix("_vec"))) is None:
            raise ValueError(f"ASTRA's geometry {kind!r} has no counterpart")
        is_3d = kind.startswith(("cone", "parallel3d"))
        rows = int(projection["DetectorRowCount"]) if is_3d else None
        columns = int(projection["DetectorColCount" if is_3d else "DetectorCount"])
        made = {"beam": beam, "rows": rows, "columns": columns} | _grid(volume)
        if kind.endswith("_vec"):
            made |= _from_vectors(projection["Vectors"], beam, rows, columns)
        else:
            made |= _from_angles(projection, beam, is_3d)
        if is_3d:
            _add_slices(made, volume)
    except KeyError as key:
        raise ValueError(
            f"ASTRA's dictionaries lack {key}; give the projection's first, then the volume's"
        ) from None
    return made
