#!/usr/bin/env python3
"""Runs Tomolith's and ASTRA's forward projection and SIRT, and prints the ratios.

Fails if the projections disagree. Needs a GPU, and the PyPI packages astra-toolbox and CuPy.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import astra
import astra_peer
import numpy as np
from astra_peer import Shape
from versus_astra import time_tomolith

ROW = "{:<17} {:<11} {:<18} {:>9} {:>7} {:>7} {:>7}"
PEER_SLICES = 32  # of a parallel or fan beam, which ASTRA does at one rate however many there are
AGREEMENT = 5e-3

PARALLEL = replace(astra_peer.SHAPES["parallel"], slices=PEER_SLICES)
FAN = replace(astra_peer.SHAPES["fan"], slices=PEER_SLICES)
CONE_512 = Shape(512, 512, 720, 512, 1500, 1500)


def geometries(shape: Shape) -> tuple[Any, Any]:
    """ASTRA's in 3D, for a cone or a parallel beam."""
    if shape.source_axis:
        return astra_peer.cone_geometries(shape)
    angles = np.linspace(0, np.pi, shape.views, endpoint=False)
    return (
        astra.create_proj_geom("parallel3d", 1, 1, shape.slices, shape.columns, angles),
        astra.create_vol_geom(shape.size, shape.size, shape.slices),
    )


def forward(shape: Shape, by_slices: bool) -> float:
    """ASTRA's GUPS, with data on the device."""
    import cupy

    volume = cupy.random.random((shape.slices, shape.size, shape.size), dtype=cupy.float32)
    sinograms = cupy.zeros((shape.slices, shape.views, shape.columns), dtype=cupy.float32)
    projector = (
        astra_peer.slice_projector(shape, "cuda")
        if by_slices
        else astra.create_projector("cuda3d", *geometries(shape))
    )

    def run() -> None:
        if by_slices:
            for image, sinogram in zip(volume, sinograms, strict=True):
                astra.projector.direct_FP(projector, image, out=sinogram)
        else:
            astra.projector3d.direct_FP(projector, volume, out=sinograms)
        cupy.cuda.Device().synchronize()

    seconds = astra_peer.median_seconds(run, runs=1)
    if not float(sinograms[shape.slices // 2].mean()) > 0:
        raise RuntimeError("ASTRA left the projections empty")
    return shape.gups(seconds, shape.slices)


def sirt(shape: Shape, by_slices: bool) -> float:
    """ASTRA's GUPS for an iteration. The difference of two runs leaves out set-up and copies."""
    if by_slices:
        projector = astra_peer.slice_projector(shape, "cuda")
        store, name, counts = astra.data2d, "SIRT_CUDA", [1, 1, 41]
        scan = astra.projector.projection_geometry(projector)
        grid = astra.projector.volume_geometry(projector)
    else:
        store, name, counts = astra.data3d, "SIRT3D_CUDA", [1, 4]
        scan, grid = geometries(shape)
    data = [store.create("-sino", scan, 1.0), store.create("-vol", grid, 0.0)]
    seconds = []
    for count in counts:
        algorithm = astra.algorithm.create(
            {"type": name, "ProjectionDataId": data[0], "ReconstructionDataId": data[1]}
        )
        start = time.perf_counter()
        astra.algorithm.run(algorithm, count)
        seconds.append(time.perf_counter() - start)
        astra.algorithm.delete(algorithm)
    store.delete(data)
    each = (seconds[-1] - seconds[-2]) / (counts[-1] - counts[-2])
    return shape.gups(each, 1 if by_slices else shape.slices)


# Each workload's fast kernel, and the ways in which ASTRA can do it, of which the best counts.
WORKLOADS = {
    "project-fan": ("tensor", FAN, [True]),
    "project-slice": ("slices", astra_peer.SHAPES["fan-slice"], [True]),
    "project-parallel": ("tensor", PARALLEL, [True, False]),
    "project-cone": ("texture", astra_peer.CONES["cone"], [False]),
    "sirt-parallel": ("tensor", PARALLEL, [True, False]),
    "sirt-cone": ("texture", CONE_512, [False]),
}


def print_speed(program: Path, workload: str) -> None:
    kernel, shape, ways = WORKLOADS[workload]
    peer = max((sirt if "sirt" in workload else forward)(shape, way) for way in ways)
    flags = ["--device", "cuda", "--kernel", f"cuda-pair-{kernel}"]
    for timing in time_tomolith(program, workload, *flags)["timings"]:
        rate, is_peer = timing["rate"], timing["stage"] in ("forward", "sirt")
        ours = (timing["stage"], timing["kernel"], f"{1e3 * timing['seconds']:.2f}", f"{rate:.0f}")
        theirs = (f"{peer:.0f}", f"{rate / peer:.1f}x") if is_peer else ("", "")
        print(ROW.format(workload, *ours, *theirs), flush=True)


def peer_projections(beam: str, volume: Any, vectors_file: Path) -> tuple[Any, str]:
    """ASTRA's, as [view][row][column], and the flags for the same scan. In 3D its rows, slices and
    lines run the other way."""
    distances = () if beam == "parallel" else (400, 600, 1.5)
    shape = Shape(len(volume), volume.shape[1], 90, 150, *distances)
    flags = "--angles 0:180 --pixel 1"
    if distances:
        flags = f"--geometry {beam} --angles 0:360 --source-axis 400 --source-detector 600"
        flags += " --pixel 1.5"
    if beam in ("parallel", "fan"):
        projector = astra_peer.slice_projector(shape, "cuda")
        return np.stack([astra.create_sino(image, projector)[1] for image in volume], 1), flags
    scan, grid = geometries(shape)
    if beam == "cone_vec":  # a helix, with a detector that leans
        scan = astra.geom_2vec(scan)
        vectors = scan["Vectors"]
        vectors[:, [2, 5]] += np.linspace(-20, 20, shape.views)[:, None]
        vectors[:, 6:9], vectors[:, 9:] = (
            vectors[:, 6:9] + 0.05 * vectors[:, 9:],
            vectors[:, 9:] - 0.05 * vectors[:, 6:9],
        )
        np.savetxt(vectors_file, vectors)
        flags = f"--vectors {vectors_file}"
    sinograms = astra.create_sino3d_gpu(np.ascontiguousarray(volume[::-1, ::-1]), scan, grid)[1]
    return (sinograms if beam == "cone_vec" else sinograms[::-1]).transpose(1, 0, 2), flags


def agrees(program: Path) -> bool:
    """On three unequal balls off the axis and the mid-plane."""
    places = np.indices((64, 128, 128)).transpose(1, 2, 3, 0)
    balls = [((30, 50, 70), 25), ((45, 90, 40), 14), ((15, 80, 95), 8)]
    volume = np.sum([np.linalg.norm(places - at, axis=3) < size for at, size in balls], 0, "f4")
    misses = []
    with tempfile.TemporaryDirectory() as folder:
        given, ours = Path(folder, "volume.npy"), Path(folder, "scan.npy")
        np.save(given, volume)
        for beam in ("parallel", "fan", "cone", "cone_vec"):
            theirs, flags = peer_projections(beam, volume, Path(folder, "vectors.txt"))
            flags += " --voxel 1 --shape 90,64,150 --device cuda --force --quiet"
            subprocess.run([program, "project", given, "-o", ours, *flags.split()], check=True)
            misses.append(np.linalg.norm(np.load(ours) - theirs) / np.linalg.norm(theirs))
            print(f"{beam} projections against ASTRA's: {misses[-1]:.1e}", flush=True)
    return all(miss < AGREEMENT for miss in misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--only", nargs="*", choices=WORKLOADS, default=WORKLOADS)
    arguments = parser.parse_args()

    print(f"{astra.get_gpu_info()}; ASTRA {astra.__version__}")
    is_right = agrees(arguments.program)
    print(ROW.format("workload", "stage", "kernel", "ms", "GUPS", "ASTRA", "ratio"))
    for workload in arguments.only:
        print_speed(arguments.program, workload)
    if not is_right:
        sys.exit(f"the projections differ from ASTRA's by more than {AGREEMENT}")


if __name__ == "__main__":
    main()
