"""The geometry of a CT scan, together with the grid of its volume."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._astra import fields_from_astra
from ._library import ffi, invoke, lib, record, struct, warn
from ._sites import Array, table

_PLAIN_MEMBERS = (
    *("beam", "detector", "columns", "pitch_mm", "row_pitch_mm", "center_column", "center_row"),
    *("source_axis_mm", "source_detector_mm", "yaw_rad", "tilt_rad", "lean_rad"),
)
_LISTS = ("angles_rad", "vectors", "heights_mm", "spot_shifts_mm")
_GRID_MEMBERS = ("size", "lines", "voxel_mm", "slice_spacing_mm", "slice_thickness_mm")


@dataclass(frozen=True)
class Coverage:
    """How much of the turn the views cover. A complete scan would take `missing_rad` more. An
    offset detector sees `field_columns`, the `size` that holds its whole field. For an orbit that
    is not `circular`, which FDK cannot serve, the rest means nothing. It is `helical` if its
    heights run one way and its detector is upright."""

    full_turn: bool
    range_rad: float
    missing_rad: float
    offset_detector: bool
    field_columns: int
    circular: bool
    helical: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Geometry:
    """A scan and the grid of its volume. None stands for a default; `resolved()` fills those in.

    Projections are [view][row][column] and volumes [slice][line][column]. In parallel and fan beam
    each row is a slice of its own, and the arrays say how many there are.

    angles_rad        one a view, in any order; None with `vectors`
    rows              a cone beam needs it
    pitch_mm          between columns, along the arc if curved
    row_pitch_mm      default: pitch_mm
    center_column     where the axis is seen; default (columns - 1) / 2
    center_row        where the central ray of a cone lands; default (rows - 1) / 2
    vectors           [view][12] in mm: source, detector's middle, a column's step, a row's step
    heights_mm        [view]: the z of the source and the detector; see `helix()`
    spot_shifts_mm    [view][3], or a cycle that repeats: a flying focal spot's shift across the
                      beam, along it and in z
    size              columns of a slice; default: columns
    lines             of a slice; default: size
    slices            of a cone beam's volume; default: rows
    voxel_mm          default: the pitch divided by the magnification
    volume_center_mm  x, y, z
    slice_spacing_mm  default: voxel_mm in cone beam, otherwise a row
    slice_thickness_mm  over which a slice is the mean; default: the spacing

    In parallel and fan beam, only `reconstruct()`, `Slicer` and the phantoms take the last two.
    """

    angles_rad: Array | None
    columns: int
    _: KW_ONLY
    beam: Literal["parallel", "fan", "cone"] = "parallel"
    rows: int | None = None
    detector: Literal["flat", "curved"] = "flat"
    pitch_mm: float = 1.0
    row_pitch_mm: float | None = None
    center_column: float | None = None
    center_row: float | None = None
    source_axis_mm: float | None = None
    source_detector_mm: float | None = None
    yaw_rad: float = 0.0
    tilt_rad: float = 0.0
    lean_rad: float = 0.0
    vectors: Array | None = None
    heights_mm: Array | None = None
    spot_shifts_mm: Array | None = None
    size: int | None = None
    slices: int | None = None
    voxel_mm: float | None = None
    volume_center_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)
    lines: int | None = None
    slice_spacing_mm: float | None = None
    slice_thickness_mm: float | None = None

    def __post_init__(self) -> None:
        if (self.angles_rad is None) == (self.vectors is None):
            raise ValueError("a geometry needs either angles_rad or vectors")
        name, tail = ("angles_rad", ()) if self.vectors is None else ("vectors", (12,))
        values = table(getattr(self, name))
        if values.ndim == 0 or values.shape[1:] != tail:
            layout = "[view][12]" if tail else "[view]"
            raise ValueError(f"{name} must be {layout}, not of shape {values.shape}")
        # Nothing that the caller could change later is kept.
        own = {key: it.item() for key, it in vars(self).items() if getattr(it, "ndim", 1) == 0}
        own |= {name: values, "volume_center_mm": point("volume_center_mm", self.volume_center_mm)}
        vars(self).update(own | self._helix_lists(len(values)))
        if self.beam == "cone" and self.rows is None:
            raise ValueError("a cone beam needs rows")
        if self.beam == "parallel" and (self.source_axis_mm or self.source_detector_mm):
            raise ValueError('source distances need beam="fan" or beam="cone"')
        if self.beam != "cone" and self.slices is not None:
            raise ValueError("slices is for cone beam; other beams have a slice for each row")
        _, grid = self._resolve()
        vars(self)["_grid_shape"] = grid.slices, grid.lines, grid.size
        if not tail and _look_like_degrees(values):
            warn("angles_rad looks like degrees; see numpy.deg2rad")

    def _helix_lists(self, views: int) -> dict[str, NDArray[np.float64]]:
        lists = {}
        if self.heights_mm is not None:
            lists["heights_mm"] = heights = table(self.heights_mm)
            if heights.shape != (views,):
                raise ValueError(f"heights_mm must be of shape ({views},), not {heights.shape}")
        if self.spot_shifts_mm is not None:
            shifts = table(self.spot_shifts_mm)
            if shifts.shape[1:] != (3,) or not (len(shifts) == views or 0 < len(shifts) <= 16):
                raise ValueError(
                    f"spot_shifts_mm must be of shape ({views}, 3), or a cycle of up to 16 shifts, "
                    f"not of shape {shifts.shape}"
                )
            lists["spot_shifts_mm"] = table(np.resize(shifts, (views, 3)))
        return lists

    def __repr__(self) -> str:
        kind = "angles" if self.vectors is None else "vectors"
        kind += ", heights" * (self.heights_mm is not None)
        kind += ", spot shifts" * (self.spot_shifts_mm is not None)
        given = [(it, getattr(self, it.name)) for it in dataclasses.fields(self)]
        shown = (
            f"{field.name}={value!r}"
            for field, value in given
            if field.name not in _LISTS and value != field.default
        )
        return f"Geometry(<{self.views} {kind}>, {', '.join(shown)})"

    @classmethod
    def from_vectors(cls, vectors: Array, rows: int, columns: int, **grid: Any) -> Geometry:
        """A cone beam on any orbit. `grid` may give the fields from `size` on."""
        return cls(None, columns, beam="cone", rows=rows, vectors=vectors, **grid)

    @classmethod
    def from_astra(cls, projection: Mapping[str, Any], volume: Mapping[str, Any]) -> Geometry:
        """From the dictionaries of ASTRA's create_proj_geom() and create_vol_geom().

        2D arrays need no change. In 3D, ASTRA's projections are `projections.transpose(1, 0, 2)`
        and its volume is `volume[:, ::-1]`.
        """
        return cls(**fields_from_astra(projection, volume))

    def replace(self, **changes: Any) -> Geometry:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    def helix(self, rise_mm: float) -> Geometry:
        """A copy whose source rises so much in each turn, with z = 0 halfway through the scan."""
        if self.angles_rad is None:
            raise ValueError("a helix needs angles_rad, and no vectors")
        turns = table(self.angles_rad) / (2 * math.pi)
        return self.replace(heights_mm=rise_mm * (turns - (turns[0] + turns[-1]) / 2))

    def resolved(self) -> Geometry:
        """A copy with the defaults filled in, except that `lines` and the slices' spacing and
        thickness still follow `size` and `voxel_mm` if they are None."""
        scan, grid = self._resolve()
        names = ["pitch_mm", "row_pitch_mm", "center_column"]
        names += ["center_row"] * (self.beam == "cone")
        slices = grid.slices if self.beam == "cone" else None
        found = {name: getattr(scan, name) for name in names}
        return self.replace(size=grid.size, voxel_mm=grid.voxel_mm, slices=slices, **found)

    @functools.cached_property
    def views(self) -> int:
        per_view: Array = self.angles_rad if self.vectors is None else self.vectors
        return len(per_view)

    @property
    def projection_shape(self) -> tuple[int, ...]:
        """(views, rows, columns), or (views, columns) if no rows were given."""
        return (self.views, *([self.rows] if self.rows else []), self.columns)

    @property
    def volume_shape(self) -> tuple[int, ...]:
        """(slices, lines, size), or (lines, size) if no rows were given."""
        shape: tuple[int, ...] = vars(self)["_grid_shape"]
        return shape if self.rows else shape[1:]

    def coverage(self) -> Coverage:
        found = struct("tl_ct_coverage")
        invoke(lib.tl_ct_get_coverage, self._structs()[0], found)
        return record(Coverage, found)

    def to_vectors(self) -> NDArray[np.float64]:
        """The vectors of a cone beam with a flat detector."""
        vectors = np.empty((self.views, lib.TL_CT_VECTOR_VALUES))
        invoke(lib.tl_ct_get_vectors, self._structs()[0], doubles(vectors))
        return vectors

    def _structs(self, rows: int | None = None) -> tuple[Any, Any]:
        """The tl_ct_geometry, which points into this object, and the tl_ct_grid."""
        scan = struct(
            "tl_ct_geometry",
            views=self.views,
            rows=rows or (1 if self.rows is None else self.rows),
            **{name: doubles(getattr(self, name)) for name in _LISTS},
            **{name: getattr(self, name) for name in _PLAIN_MEMBERS},
        )
        x, y, z = self.volume_center_mm
        middle = {"center_x_mm": x, "center_y_mm": y, "center_z_mm": z}
        given = {name: getattr(self, name) for name in _GRID_MEMBERS}
        return scan, struct("tl_ct_grid", slices=self.slices, **given, **middle)

    def _resolve(self) -> tuple[Any, Any]:
        scan, grid = self._structs()
        invoke(lib.tl_ct_complete, scan, grid)
        return scan, grid


def expect_geometry(geometry: object) -> Geometry:
    if not isinstance(geometry, Geometry):
        raise TypeError(f"expected a tomolith.Geometry, not {type(geometry).__name__}")
    return geometry


def point(name: str, given: Array) -> tuple[float, ...]:
    if (values := table(given)).shape != (3,):
        raise ValueError(f"{name} needs x, y and z, not {given!r}")
    return tuple(values.tolist())


def doubles(values: NDArray[np.float64] | None) -> Any:
    """A pointer into a contiguous array, or None."""
    return None if values is None else ffi.from_buffer("double[]", values)


def _look_like_degrees(angles: NDArray[np.float64]) -> bool:
    """Whether they span 180 or 360, with or without the last step, or many turns in tenths."""
    span = float(np.ptp(angles))
    if span > 30 and np.allclose(angles, angles.round(1), rtol=0, atol=1e-4):
        return True
    spans = (span, span * len(angles) / max(len(angles) - 1, 1))
    return any(math.isclose(it, turn, rel_tol=1e-4) for it in spans for turn in (180, 360))
