"""The work of bench/scanners.py in other packages, on the same arrays on the GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tomolith

Runs = dict[str, Callable[[], object]]


def astra_runs(geometry: tomolith.Geometry, scan: Any, volume: Any) -> Runs:
    """The same cone beam in ASTRA, on the same memory in ASTRA's order of axes."""
    if geometry.beam != "cone" or geometry.detector == "curved":
        return {}
    import astra

    views, rows, columns = scan.shape
    slices, size, _ = volume.shape
    in_voxels = np.tile([1, 1, -1], 4) / geometry.resolved().voxel_mm
    vectors = geometry.to_vectors() - np.r_[np.tile(geometry.volume_center_mm, 2), np.zeros(6)]
    rays = astra.create_proj_geom("cone_vec", rows, columns, vectors * in_voxels)
    grid = astra.create_vol_geom(size, size, slices)
    projector = astra.create_projector("cuda3d", rays, grid)
    sinograms = scan.reshape(rows, views, columns)

    def fdk() -> None:
        linked = [
            astra.data3d.link("-sino", rays, sinograms),
            astra.data3d.link("-vol", grid, volume),
        ]
        algorithm = astra.algorithm.create(
            {"type": "FDK_CUDA", "ProjectionDataId": linked[0], "ReconstructionDataId": linked[1]}
        )
        astra.algorithm.run(algorithm)
        astra.algorithm.delete(algorithm)
        astra.data3d.delete(linked)

    return {
        "fbp": fdk,
        "adjoint": lambda: astra.projector3d.direct_BP(projector, sinograms, out=volume),
        "forward": lambda: astra.projector3d.direct_FP(projector, volume, out=sinograms),
    }


def leap_model(geometry: tomolith.Geometry) -> Any:
    """A circle or an even helix in LEAP, whose rows, lines and slices run the other way."""
    from leapctype import tomographicModels

    views, rows, columns = geometry.projection_shape
    slices, lines, size = geometry.volume_shape
    full, angles, heights = geometry.resolved(), geometry.angles_rad, geometry.heights_mm
    assert angles is not None and full.center_row is not None
    leap = tomographicModels()
    leap.set_gpu(0)
    leap.set_conebeam(
        views, rows, columns, full.row_pitch_mm, full.pitch_mm, rows - 1 - full.center_row,
        full.center_column, np.degrees(angles).astype(np.float32), full.source_axis_mm,
        full.source_detector_mm,
        helicalPitch=0 if heights is None else np.ptp(heights) / np.ptp(angles),
    )  # fmt: skip
    if geometry.detector == "curved":
        leap.set_curvedDetector()
    leap.set_volume(size, lines, slices, full.voxel_mm, full.voxel_mm, *geometry.volume_center_mm)
    leap.set_offsetScan(heights is None and geometry.center_column is not None)
    return leap


def leap_runs(geometry: tomolith.Geometry, scan: Any, volume: Any) -> Runs:
    """FDK or helical FBP in LEAP, which filters a copy of the views."""
    is_plain = not geometry.lean_rad and geometry.spot_shifts_mm is None
    if geometry.beam != "cone" or geometry.angles_rad is None or not is_plain:
        return {}
    import torch

    leap = leap_model(geometry)

    def fbp() -> None:
        if leap.FBP(torch.from_dlpack(scan), torch.from_dlpack(volume)) is None:
            raise RuntimeError("LEAP's FBP failed")

    return {"fbp": fbp}


def httomo_runs(geometry: tomolith.Geometry, scan: Any, volume: Any) -> Runs:
    """HTTomo's Fourier method for a parallel beam, on the same memory taken as sinograms."""
    if geometry.beam != "parallel":
        return {}
    from tomobar.methodsDIR_CuPy import RecToolsDIRCuPy

    views, rows, columns = scan.shape
    tools = RecToolsDIRCuPy(columns, 0, rows, 0.0, geometry.angles_rad, volume.shape[1])
    return {"fourier": lambda: tools.FOURIER_INV(scan.reshape(rows, views, columns))}


PEERS = {"astra": astra_runs, "leap": leap_runs, "httomo": httomo_runs}
