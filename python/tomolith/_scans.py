"""The arrays of CT calls: projections with their flats and darks, and volumes."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ._contents import Scan
from ._geometry import Geometry, expect_geometry
from ._library import struct, warn
from ._plans import Plan, PlanOptions
from ._sites import HOST, Array, Site, holds_whole_numbers, site_of, table
from ._views import TYPES, Shape, View

if TYPE_CHECKING:
    from typing_extensions import Unpack

Hardening = Sequence[float] | Literal["auto"] | None

_FLOATS = (TYPES["float32"], TYPES["float64"])
_TOLERATED_REPAIRS = 0.05


def amended(
    scan: Scan, geometry: Geometry | None, flats: Array | None, darks: Array | None
) -> Scan:
    """The scan, with these arguments in place of its own where they are given."""
    if geometry is None and scan.geometry is None:
        raise ValueError("the file states no geometry; give one, or give read() the flags")
    given = {"geometry": geometry, "flats": flats, "darks": darks}
    changes: dict[str, Any] = {name: it for name, it in given.items() if it is not None}
    if flats is not None:
        changes |= {"flat_series": None, "flat_positions": None}
    if geometry is not None:
        changes["origins"] = scan.origins | {"pixel": "given", "angles": "given"}
    return dataclasses.replace(scan, **changes)


def with_geometry(
    projections: Array, geometry: Geometry | None, flats: Array | None
) -> tuple[Array, Geometry]:
    """The first arguments of a function, checked."""
    if geometry is None:
        raise TypeError(
            f"expected a tomolith.Geometry beside the {type(projections).__name__}, or a scan"
            ' in its place, as read(path, "scan") gives'
        )
    geometry, site = expect_geometry(geometry), site_of(projections)
    are_counts = holds_whole_numbers(projections)
    if site is HOST:  # so that a list or a file's dataset is read only once
        projections = HOST.adopt(projections)
    if flats is None and (are_counts or holds_whole_numbers(projections)):
        raise ValueError(
            "whole numbers are counts, which need flats=; reconstruct() finds the open beam itself."
            " If they are line integrals, convert them to float32"
        )
    return projections, geometry


def check_repairs(plan: Any, projections: Array) -> None:
    """After a new plan's one call. GPU arrays are left out, as the count would have to wait."""
    if site_of(projections).gpu is None:
        share = plan.report.repaired_samples / math.prod(projections.shape)
        if share > _TOLERATED_REPAIRS:
            warn(f"{share:.0%} of the samples were not finite or not above the dark")


def samples_of(projections: View) -> Any:
    made = struct("tl_ct_samples")
    made.projections = projections.members()
    return made


class Samples:
    """A tl_ct_samples and the arrays that it points to. A sinogram becomes one row."""

    def __init__(
        self,
        site: Site,
        projections: Array,
        flats: Array | None = None,
        darks: Array | None = None,
        beam_hardening: Hardening = None,
        keeps_flat_series: bool = False,
    ) -> None:
        view = site.read(projections)
        if len(view.shape) not in (2, 3):
            raise ValueError(
                f"projections must be [view][row][column] or [view][column], not {view.shape}"
            )
        self.site = site
        self.shape = view.shape
        self.is_sinogram = len(view.shape) == 2
        self.views = [self.with_rows(view)]
        self.rows = self.views[0].shape[1]
        self.struct = samples_of(self.views[0])
        if darks is not None and flats is None:
            raise ValueError("darks need flats")
        if flats is None and (view.type not in _FLOATS or holds_whole_numbers(projections)):
            warn("whole numbers are taken as line integrals; if they are counts, give flats=")
        if flats is not None:
            self.struct.flat = self._frame("flats", flats, keeps_flat_series)
        if darks is not None:
            self.struct.dark = self._frame("darks", darks, False)
        if isinstance(beam_hardening, str):
            raise ValueError(
                'beam_hardening must be numbers here; "auto" needs reconstruct() or a Scan'
            )
        if beam_hardening is not None:
            terms, most = table(beam_hardening), len(self.struct.hardening) - 1
            if terms.ndim != 1 or len(terms) > most:
                raise ValueError(f"beam_hardening must be up to {most} numbers: C1, C2, ...")
            self.struct.hardening = [0, *terms]

    def with_rows(self, view: View) -> View:
        return view.with_axis(len(view.shape) - 1) if self.is_sinogram else view

    def for_each_ray(self, name: str, given: Array) -> Any:
        """The members of a tl_array, from an array that broadcasts to the projections."""
        view = self.site.read(given, "float32")
        pairs = zip(view.shape[::-1], self.shape[::-1], strict=False)
        if len(view.shape) > len(self.shape) or any(own not in (1, full) for own, full in pairs):
            raise ValueError(f"{name} of shape {view.shape} do not fit projections of {self.shape}")
        while len(view.shape) < len(self.shape):
            view = view.with_axis(0)
        self.views.append(view := self.with_rows(view))
        return view.members()

    def _frame(self, name: str, given: Array, is_series: bool) -> Any:
        """From a level, one frame or a stack of them."""
        frames = self.site.adopt(given, "float32")
        shape, frame = tuple(frames.shape), self.shape[1:]
        is_stack = shape[1:] == frame and shape[0] > 0
        if not (is_stack or (shape in ((), frame) and not is_series)):
            raise ValueError(f"{name} of shape {shape} do not fit projections of {self.shape}")
        if is_stack and not is_series:
            frames = frames.mean(0)
        view = self.site.describe(frames)
        view = self.with_rows(view if shape else view.laid_out(frame, (0,) * len(frame)))
        self.views.append(view)
        return view.members()


def expect_projections(geometry: Geometry, shape: Shape, views: int | None = None) -> None:
    views, is_cone = views or geometry.views, geometry.beam == "cone"
    rows = (geometry.rows,) if is_cone else shape[1:-1][:1]
    if shape != (views, *rows, geometry.columns) or 0 in shape:
        raise ValueError(
            f"projections of shape {shape} do not fit {views} views"
            + (f", {geometry.rows} rows" if is_cone else "")
            + f" and {geometry.columns} columns; the order is [view][row][column]"
        )


class CTPlan(Plan):
    """A plan for one geometry. Its size is the number of detector rows."""

    def __init__(self, geometry: Geometry, **options: Unpack[PlanOptions]) -> None:
        self._geometry = expect_geometry(geometry)
        super().__init__(**options)
        self._is_cone = geometry.beam == "cone"
        self._volume_shape = geometry.volume_shape
        self._views = geometry.views

    @property
    def geometry(self) -> Geometry:
        return self._geometry

    def _volume_for(
        self, site: Site, out: Array | None, shape: tuple[int, ...], *inputs: View
    ) -> tuple[Array, View]:
        """The volume that goes with projections of that shape, viewed in three dimensions."""
        wanted = self._volume_shape if self._is_cone else shape[1:-1] + self._volume_shape[-2:]
        volume, view = site.output(out, wanted, *inputs)
        return volume, view if len(wanted) == 3 else view.with_axis(0)

    def _from_volume(
        self, volume: Array, out: Array | None, views: int
    ) -> tuple[Site, View, Array, View]:
        """A volume to read and its projections to write, both viewed in three dimensions."""
        site = site_of(volume)
        source = site.read(volume, "float32")
        shape, grid = source.shape, self._volume_shape
        if shape != (grid if self._is_cone else shape[:-2][:1] + grid[-2:]) or 0 in shape:
            raise ValueError(f"the volume has shape {shape}, but the geometry's is {grid}")
        rows = self._geometry.projection_shape[1:2] if self._is_cone else shape[:-2]
        made, target = site.output(out, (views, *rows, self._geometry.columns), source)
        if rows:
            return site, source, made, target
        return site, source.with_axis(0), made, target.with_axis(1)


Made = TypeVar("Made")
_MOST_KEPT = 4
_kept: weakref.WeakKeyDictionary[Geometry, Callable[..., Any]] = weakref.WeakKeyDictionary()


def kept(make: Callable[..., Made], geometry: Geometry, settings: dict[str, Any]) -> Made:
    """make(geometry, **settings). The last few are remembered as long as the geometry lives."""
    expect_geometry(geometry)
    if (recall := _kept.get(geometry)) is None:
        own = copy.copy(geometry)  # a plan that held the original would keep it alive
        remember = functools.lru_cache(_MOST_KEPT)
        recall = _kept[geometry] = remember(lambda make, **settings: make(own, **settings))
    made: Made = recall(make, **settings)
    return made


def plan_for(kind: Callable[..., Made], array: Array, geometry: Geometry, **settings: Any) -> Made:
    """The plan of a one-line function. It is kept for GPU arrays: freeing it waits for the GPU."""
    if site_of(array).gpu is None:
        return kind(geometry, **settings)
    return kept(kind, geometry, settings)
