"""Planes on demand, against the volume that the whole job makes."""

import os
from pathlib import Path

import numpy as np
import pytest
import tomolith as tl
from python_support import error

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KINDS = ["axial", "coronal", "sagittal"]
FAN = {"source_axis": 200, "source_detector": 300, "pixel": 1}
CONE = FAN | {"geometry": "cone"}
SCANS = {
    "parallel": {"shape": "96,12,64", "center": 30},
    "wide": {"shape": "200,4,1024"},
    "fan": FAN | {"shape": "96,12,64", "geometry": "fan", "detector": "curved"},
    "cone": CONE | {"shape": "96,40,64", "center": 33},
    "offset": CONE | {"shape": "96,24,64", "center": 14},
    "helix": CONE | {"shape": "240,16,64", "helix": 9, "angles": "0:1080"},
    "many": FAN
    | {
        "shape": "400,12,330",
        "center": 171,
        "geometry": "cone",
        "source_axis": 600,
        "source_detector": 900,
    },
    "slanted": CONE | {"shape": "48,32,32", "laminography": 25},
}
PHASE = {"paganin": 300, "pixel": 0.002, "energy": 20, "distance": 30}


@pytest.fixture(scope="module")
def scans(lasting_tomolith):
    def find(name):
        path = lasting_tomolith.folder / f"{name}.h5"
        if not path.exists():
            flags = {"noise": True, "flats": 60000, "darks": 50} | SCANS[name]
            lasting_tomolith.run("simulate", "ct", output=path, **flags)
        return path

    return find


def assert_planes(job, volume, tolerance):
    for axis, kind in enumerate(KINDS):
        index = volume.shape[axis] * 2 // 5
        whole = volume.take(index, axis)
        window = np.s_[len(whole) // 3 :, 5:-9]
        assert error(job.plane(kind, index, window=window), whole[window]) < tolerance, kind
        assert error(job.plane(kind, index), whole) < tolerance, kind
        middle = tuple(slice(side * 2 // 5, side * 3 // 5 + 1) for side in whole.shape)
        assert (
            abs(job.plane(kind, index, window=middle) - whole[middle]).max()
            < tolerance * abs(whole).max()
        ), kind


def tolerance_on(device):
    """On a GPU, the plane and the volume may each be 6e-3 from exact, by different fast kernels."""
    return 1e-3 if device == "cpu" else 2 * 6e-3


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        *((name, {}) for name in SCANS),
        ("parallel", {"rings": True, "zingers": True, "slices": slice(3, 11)}),
        ("parallel", PHASE),
        ("parallel", {"lean": 2, "flip_columns": True, "center": 33, "views": slice(0, 96, 2)}),
        ("parallel", {"mask": True, "mask_radius": 0.6, "hounsfield": 0.02}),
        ("parallel", {"slice_spacing": 2.5}),
        ("parallel", {"method": "fourier", "size": "40x30", "volume_center": (4, -3)}),
        ("parallel", {"method": "mbir", "iterations": 2}),
        ("parallel", {"metal": True, "metal_threshold": 0.025}),
        ("cone", {"lean": 1, "detector_tilt": 3, "slices": slice(4, 30)}),
        ("cone", {"voxel": 1.5, "rings": True, "beam_hardening": (1, 0.1)}),
        ("cone", {"bin": 2, "slice_spacing": 2}),
        ("cone", {"method": "sart", "iterations": 1}),
        ("helix", {"zingers": True}),
        ("many", {"method": "hierarchical", "slices": slice(3, 11)}),
        ("many", {"method": "hierarchical", "size": "140x90"}),
        ("fan", {"method": "hierarchical"}),
    ],
)
def test_planes_are_those_of_the_volume(scans, device, name, flags):
    volume = tl.reconstruct(scans(name), device=device, **flags).volume
    with tl.Job("ct", scans(name), device=device, **flags) as job:
        assert_planes(job, volume, tolerance_on(device))


def given_flags(job):
    given = [key for key, origin in job.summary["origins"].items() if origin == "given"]
    return {key.replace("-", "_"): job.summary[key] for key in given}


@pytest.mark.parametrize("name", SCANS)
def test_held_estimates_change_nothing_and_are_flags(scans, name):
    with tl.Job("ct", scans(name)) as job:
        before = job.plane("axial")
        job.hold_estimates()
        assert error(job.plane("axial"), before) < 1e-5
        if name == "slanted":
            return  # its file has vectors, which place the axis
        job.update(center=job.summary["center"] + 0.75)
        volume = tl.reconstruct(scans(name), **given_flags(job)).volume
        assert error(job.plane("axial"), volume[len(volume) // 2]) < 2 * 6e-3
        assert not np.array_equal(job.plane("axial"), before)


def test_a_new_list_of_shifts_is_followed(scans):
    with tl.Job(
        "ct",
        scans("parallel"),
    ) as job:
        for shift in (0, 1.5, -1):
            flags = {"center": 30, "lean": 0, "shifts": np.full((96, 2), shift)}
            job.update(**flags)
            volume = tl.reconstruct(scans("parallel"), **flags).volume
            assert error(job.plane("axial"), volume[6]) < 2 * 6e-3


@pytest.mark.parametrize("name", ["parallel", "cone"])
def test_planes_follow_each_change_as_a_new_job_would(scans, device, name):
    with tl.Job("ct", scans(name), device=device) as job:
        job.hold_estimates()
        flags = given_flags(job)
        assert flags["center"] == pytest.approx(SCANS[name]["center"], abs=0.3)
        for change in [
            {},
            {"center": 31.25},
            {"filter": "hann"},
            {"rings": True},
            {"center": 29},
            {"lean": 1.5},
            {"center": 30.5},
            {"rings": None, "lean": 0},
            {"beam_hardening": (1, 0.1)},
            {"beam_hardening": (1, 0.3)},
            {"center_row": 17} if name == "cone" else {"method": "fourier"},
            {"method": "sirt", "filter": None, "iterations": 1},
            {"method": "fbp", "iterations": None, "skip_views": "3:9"},
            {"flats": 70000},
        ]:
            job.update(**change)
            flags |= change
            with tl.Job("ct", scans(name), **flags) as fresh:
                assert error(job.plane("coronal", bin=2), fresh.plane("coronal", bin=2)) < 1e-5
                assert_planes(job, fresh.run().volume, tolerance_on(device))


def centroid(image):
    return np.average(np.indices(image.shape).reshape(3, -1), 1, image.ravel())


def means(volume, side):
    counts = [size // side for size in volume.shape]
    kept = volume[tuple(slice(count * side) for count in counts)]
    return kept.reshape(counts[0], side, counts[1], side, counts[2], side).mean((1, 3, 5))


@pytest.mark.parametrize("side", [2, 3])
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("parallel", {"slices": slice(1, 12)}),
        ("cone", {"slices": slice(3, 38)}),
        ("helix", {}),
        ("parallel", {"method": "sirt", "iterations": 9}),
    ],
)
def test_a_binned_plane_is_near_the_means_of_voxels(scans, device, name, flags, side):
    with tl.Job("ct", scans(name), device=device, **flags) as job:
        coarse = means(job.run().volume, side)
        found = np.stack([job.plane("axial", i * side, bin=side) for i in range(len(coarse))])
        assert error(found, coarse) < 0.3  # the phantom's shell is thinner than a binned voxel
        assert found.mean() == pytest.approx(coarse.mean(), rel=0.02)
        assert centroid(found) == pytest.approx(centroid(coarse), abs=0.1)
        for axis, kind in enumerate(KINDS):
            part = job.plane(kind, 2 * side + 1, bin=side, window=np.s_[-3:, 4:15])
            assert abs(part - found.take(2, axis)[-3:, 4:15]).max() < 6e-3 * found.max()


@pytest.mark.parametrize("beam", [{}, CONE])
def test_a_binned_plane_is_that_of_binned_views(device, beam):
    noise = np.random.default_rng(0).normal(size=(90, 32, 128)).astype(np.float32)
    flags = {"center": 62, "lean": 0, "values": "attenuation", "object_width": 1, "air_level": 0}
    flags |= beam | {"angles": "0:360", "skip_views": "none", "device": device}
    fine, coarse = [{"center_row": 15, "slice_count": n} if beam else {} for n in (32, 8)]
    volume = tl.reconstruct(noise, bin=4, size=32, **flags | coarse).volume
    with tl.Job("ct", noise, size=128, **flags | fine) as job:
        for axis, kind in enumerate(KINDS):
            assert error(job.plane(kind, 21, bin=4), volume.take(5, axis)) < tolerance_on(device)


@pytest.mark.parametrize("flags", [{}, {"zingers": True}, {"method": "sirt", "iterations": 1}])
def test_a_scan_larger_than_memory_is_read_in_parts(tomolith, tmp_path, flags):
    tomolith.run("simulate", "ct", output="tall.h5", shape="64,400,64", flats=9000)
    volume = tl.reconstruct(tmp_path / "tall.h5", device="cpu", **flags).volume
    with tl.Job("ct", tmp_path / "tall.h5", memory="8M", device="cpu", **flags) as job:
        assert_planes(job, volume, 1e-3)


def test_projections_and_sinograms_are_line_integrals(scans, device):
    scan = tl.read(scans("cone"))
    flat, dark = scan.flats.mean(0), scan.darks.mean(0)
    wanted = -np.log((scan.projections - dark) / (flat - dark))
    with tl.Job("ct", scans("cone"), device=device, air_level=0) as job:
        assert error(job.plane("projection", 7), wanted[7]) < 1e-4
        assert error(job.plane("sinogram", 9, window=np.s_[4:, :9]), wanted[4:, 9, :9]) < 1e-4
        binned = wanted[7].reshape(20, 2, 32, 2).mean((1, 3))
        assert error(job.plane("projection", 7, bin=2, window=np.s_[3:, :]), binned[3:]) < 1e-4


def test_a_moved_axis_reads_and_inspects_nothing(scans, tmp_path):
    counts = np.array(tl.read(scans("parallel")).projections)
    with tl.Job("ct", counts, flats=60000, darks=50, angles="0:180", device="cpu") as job:
        job.hold_estimates()
        job.update(center=31)
        before = job.plane("coronal", bin=2)
        counts[:] = 0
        job.update(center=28)
        assert error(job.plane("coronal", bin=2), before) > 0.1
        assert "axis" not in job.summary["seconds"]
        job.update(center=31)
        np.testing.assert_array_equal(job.plane("coronal", bin=2), before)


def test_a_job_goes_on_after_a_refusal_or_a_cancel(scans, tmp_path):
    def cancel(_):
        raise KeyboardInterrupt

    flags = {"output": tmp_path / "v.npy", "output_type": "u16"}
    volume = tl.reconstruct(scans("cone")).volume
    with tl.Job("ct", scans("cone"), **flags) as job:
        job.plane("axial")
        with pytest.raises(KeyboardInterrupt):
            job.plane("coronal", progress=cancel)
        with pytest.raises(ValueError, match="no line 64, as there are 64"):
            job.plane("coronal", 64)
        job.update(paganin=10)
        with pytest.raises(ValueError, match="--paganin needs"):
            job.plane("axial")
        job.update(paganin=None)
        assert_planes(job, volume, 6e-3)
        assert not list(tmp_path.glob("*v.*"))
        job.run()
    assert np.load(tmp_path / "v.npy").dtype == np.uint16


def test_memory_stays_flat(scans, device):
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    with tl.Job("ct", scans("parallel"), device=device, threads=1) as job:
        job.hold_estimates()
        marks = []
        for step in range(900):
            job.update(center=28 + step / 300, lean=step % 2, zingers=step % 5 == 0)
            job.plane(KINDS[step % 3], step % 12, bin=1 + step % 8)
            marks.append(resident_bytes())
    assert max(marks[600:]) - max(marks[:300]) < 500_000
