"""Times ASTRA's back-projection on the workloads of `tomolith bench`, in GUPS.

ASTRA has no curved detector, so its fans are flat, which is the cheaper geometry.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import astra
import numpy as np


@dataclass(frozen=True)
class Shape:
    slices: int
    size: int
    views: int
    columns: int
    source_axis: float = 0  # in voxels; 0 for a parallel beam
    source_detector: float = 0
    pitch: float = 1

    def gups(self, seconds: float, slices: int) -> float:
        return slices * self.size**2 * self.views / seconds / 1e9


SHAPES = {
    "fan": Shape(256, 512, 1152, 736, 1500, 1500),
    "fan-slice": Shape(1, 512, 1152, 736, 1500, 1500),
    "fan-clinical": Shape(256, 512, 1152, 736, 595 / 0.977, 1085.6 / 0.977, 1.2858 / 0.977),
    "parallel": Shape(128, 2048, 1800, 2048),
}

CONES = {
    "cone": Shape(1024, 1024, 720, 1024, 3000, 3000),
    "cone-odd": Shape(1024, 1024, 721, 1024, 3000, 3000),
}


def median_seconds(run: Callable[[], None], runs: int = 3) -> float:
    """After one run to warm up."""
    seconds = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def slice_projector(shape: Shape, kind: str) -> Any:
    turn = 2 * np.pi if shape.source_axis else np.pi
    angles = np.linspace(0, turn, shape.views, endpoint=False)
    distances = (shape.source_axis, shape.source_detector - shape.source_axis)
    geometry = (
        astra.create_proj_geom("fanflat", shape.pitch, shape.columns, angles, *distances)
        if shape.source_axis
        else astra.create_proj_geom("parallel", shape.pitch, shape.columns, angles)
    )
    return astra.create_projector(kind, geometry, astra.create_vol_geom(shape.size, shape.size))


def parallel_on_cpu() -> float:
    """A slice of `parallel` on one core, by the faster CPU projector, from every 30th view."""
    shape = replace(SHAPES["parallel"], views=SHAPES["parallel"].views // 30)
    sinogram = np.random.default_rng(1).random((shape.views, shape.columns), dtype=np.float32)
    image = np.zeros((shape.size, shape.size), dtype=np.float32)
    back_project = partial(astra.projector.direct_BP, out=image)
    projectors = [slice_projector(shape, kind) for kind in ("line", "linear")]
    return shape.gups(
        min(median_seconds(partial(back_project, it, sinogram)) for it in projectors), 1
    )


def on_gpu(workload: str) -> float:
    """With data on the device: slice by slice, or for a parallel beam in 3D if that is faster."""
    import cupy

    shape = SHAPES[workload]
    sinograms = cupy.random.random((shape.slices, shape.views, shape.columns), dtype=cupy.float32)
    volume = cupy.zeros((shape.slices, shape.size, shape.size), dtype=cupy.float32)
    projector = slice_projector(shape, "cuda")

    def by_slices() -> None:
        for sinogram, image in zip(sinograms, volume, strict=True):
            astra.projector.direct_BP(projector, sinogram, out=image)
        cupy.cuda.Device().synchronize()

    seconds = median_seconds(by_slices, runs=1 if shape.size > 1024 else 3)
    if not shape.source_axis:
        angles = np.linspace(0, np.pi, shape.views, endpoint=False)
        whole = astra.create_projector(
            "cuda3d",
            astra.create_proj_geom("parallel3d", 1, 1, shape.slices, shape.columns, angles),
            astra.create_vol_geom(shape.size, shape.size, shape.slices),
        )

        def at_once() -> None:
            astra.projector3d.direct_BP(whole, sinograms, out=volume)
            cupy.cuda.Device().synchronize()

        seconds = min(seconds, median_seconds(at_once, runs=1))
    if not float(volume[-1].mean()) > 0:
        raise RuntimeError("ASTRA left the volume empty")
    return shape.gups(seconds, shape.slices)


def cone_geometries(shape: Shape) -> tuple[Any, Any]:
    """The projections' and the volume's. There is a row for each slice."""
    angles = np.linspace(0, 2 * np.pi, shape.views, endpoint=False)
    detector = (shape.pitch, shape.pitch, shape.slices, shape.columns)
    distances = (shape.source_axis, shape.source_detector - shape.source_axis)
    return (
        astra.create_proj_geom("cone", *detector, angles, *distances),
        astra.create_vol_geom(shape.size, shape.size, shape.slices),
    )


def cone_on_gpu(workload: str) -> float:
    """With data on the device."""
    import cupy

    shape = CONES[workload]
    sinograms = cupy.random.random((shape.slices, shape.views, shape.columns), dtype=cupy.float32)
    volume = cupy.zeros((shape.slices, shape.size, shape.size), dtype=cupy.float32)
    projector = astra.create_projector("cuda3d", *cone_geometries(shape))

    def run() -> None:
        astra.projector3d.direct_BP(projector, sinograms, out=volume)
        cupy.cuda.Device().synchronize()

    seconds = median_seconds(run, runs=1)
    if not float(volume[shape.slices // 2].mean()) > 0:
        raise RuntimeError("ASTRA left the volume empty")
    return shape.gups(seconds, shape.slices)


def host_fdk(shape: Shape, sinograms: Any) -> tuple[Any, float]:
    """The volume from ordinary host sinograms [row][view][column], and the seconds that takes."""
    geometry, grid = cone_geometries(shape)
    volume = np.zeros((shape.slices, shape.size, shape.size), dtype=np.float32)
    linked = (
        astra.data3d.link("-sino", geometry, sinograms),
        astra.data3d.link("-vol", grid, volume),
    )
    algorithm = astra.algorithm.create(
        {"type": "FDK_CUDA", "ProjectionDataId": linked[0], "ReconstructionDataId": linked[1]}
    )
    seconds = median_seconds(lambda: astra.algorithm.run(algorithm), runs=1)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete(list(linked))
    return volume, seconds


def on_cpu() -> float:
    """One slice of `fan` on one core, with ASTRA's fastest CPU projector. It has no batching."""
    shape = SHAPES["fan-slice"]
    sinogram = np.random.default_rng(1).random((shape.views, shape.columns), dtype=np.float32)
    image = np.zeros((shape.size, shape.size), dtype=np.float32)
    projector = slice_projector(shape, "line_fanflat")
    return shape.gups(
        median_seconds(lambda: astra.projector.direct_BP(projector, sinogram, out=image)), 1
    )
