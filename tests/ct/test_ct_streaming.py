"""Slabs that overlap in time, compressed input, the mask, and flats from several times."""

import h5py
import numpy as np
import pytest
import tifffile
from ct_support import PARALLEL, THREE, assert_discs, counts_of, relative, within

MIB = 1 << 20
SMALL = PARALLEL.but(columns=48, pixel=1.4, views=60)
CONE = {"geometry": "cone", "source_axis": 60, "source_detector": 120, "angles": np.r_[0:360:6.0]}


def write_dxchange(path, counts, **storage):
    """Flats and darks differ from pixel to pixel, so that a row out of place shows."""
    gain = np.random.default_rng(1).uniform(0.8, 1.2, counts.shape[1:])
    with h5py.File(path, "w") as file:
        for name, frames in {
            "data": gain * counts + 100 * gain[::-1],
            "data_white": np.stack([9000 * gain + 100 * gain[::-1]] * 3),
            "data_dark": np.stack([100 * gain[::-1]] * 2),
        }.items():
            layout = storage | {"chunks": (1, *counts.shape[1:])} if storage else {}
            file.create_dataset(f"exchange/{name}", data=frames.astype(np.uint16), **layout)
    return path.name


@pytest.fixture(scope="module")
def counts():
    return counts_of(SMALL.rows(40), 9000)


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"views": "1:59:2", "flip_columns": True, "bin": 2, "slices": "3:18"},
        {"output_type": "u16"},
        {"method": "sirt", "iterations": 2},
        {"rings": True, "zingers": True},
        {"paganin": 2e5, "energy": 20, "distance": 2000},
        CONE,
        CONE | {"lean": 2, "rings": True},
    ],
)
def test_slabs_change_only_the_rounding(reconstruct, tmp_path, counts, device, flags):
    name = write_dxchange(tmp_path / "a.h5", counts)
    flags = {"device": device, "precision": "exact"} | flags
    whole = reconstruct(name, SMALL, **flags)
    assert whole.summary["slab"] > 7
    for height in (1, 7):
        parts = reconstruct(name, SMALL, slab=height, threads=8, **flags)
        assert parts.summary["slab"] == height
        assert parts.summary["slabs"] == -(-len(whole.image) // height)
        assert relative(parts.image, whole.image) < 2e-5


def test_sinograms_in_slabs(reconstruct, save, counts, device):
    flags = CONE | {"device": device, "flats": 9000, "views": "2::3", "precision": "exact"}
    whole = reconstruct(counts, SMALL, **flags)
    parts = reconstruct(counts.transpose(1, 0, 2), SMALL, layout="sinograms", slab=5, **flags)
    assert relative(parts.image, whole.image) < 2e-5


def test_summary_names_the_slowest_stage(tomolith, save):
    heavy = {"size": 700, "voxel": 0.1, "device": "cpu", "output": "v.npy", "force": True}
    name = save(PARALLEL.but(views=2000).rows(2))
    summary = tomolith.summary("ct", name, center=63.5, **heavy)
    stages = {stage: summary["seconds"][stage] for stage in ("read", "reconstruct", "write")}
    assert summary["bottleneck"] == max(stages, key=stages.get)
    assert "bottleneck: " in tomolith.run("ct", name, center=63.5, **heavy).stderr


def bytes_read(tomolith, *words, **flags):
    """What a run read through system calls, by the count of the shell that waited for it."""
    line = tomolith.command(*words, quiet=True, **flags)
    done = tomolith.finish(["sh", "-c", '"$@" && grep rchar /proc/$$/io', "sh", *line])
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[1])


@pytest.fixture(scope="module")
def compressed(lasting_tomolith):
    """48 MiB of noisy counts, as they are and compressed frame by frame."""
    scan = PARALLEL.but(columns=256, pixel=0.25, views=192)
    clean = counts_of(scan.project(THREE), 9000)[:, None]
    noisy = clean + np.random.default_rng(2).integers(0, 8, (192, 512, 256), np.uint8)
    folder = lasting_tomolith.folder
    write_dxchange(folder / "plain.h5", noisy.astype(np.float32))
    write_dxchange(folder / "packed.h5", noisy.astype(np.float32), compression=1)
    flags = {"pixel": 0.25, "size": 16, "voxel": 4, "angles": "0:180", "threads": 2}
    return folder, flags | {"precision": "exact", "tune": "never"}


def test_compressed_frames_are_decoded_once(tomolith, reconstruct, compressed, tmp_path, device):
    folder, flags = compressed
    packed, flags = folder / "packed.h5", flags | {"device": device, "slab": 16}
    expected = reconstruct(folder / "plain.h5", memory="40M", **flags)
    assert "decoded-to" not in expected.summary
    for memory, place in {"40M": "scratch", "400M": "memory"}.items():
        result = reconstruct(packed, memory=memory, **flags)
        assert (result.summary["decoded-to"], result.summary["slabs"]) == (place, 32)
        assert np.array_equal(result.image, expected.image)
    few = reconstruct(packed, memory="40M", slices="100:103", **flags)
    assert few.summary["decoded-to"] == "memory"
    assert relative(few.image, expected.image[100:103]) < 1e-5
    assert {it.name for it in tmp_path.iterdir()} <= {"volume.npy", "cache"}


def test_a_few_slices_take_one_pass_over_compressed_frames(tomolith, compressed):
    folder, flags = compressed
    flags = flags | {"device": "cpu", "slices": "100:103", "output": "v.npy"}
    packed = folder / "packed.h5"
    assert bytes_read(tomolith, "ct", packed, **flags) < 1.8 * packed.stat().st_size


def test_scratch_is_read_once_and_keeps_the_budget(tomolith, compressed):
    folder, flags = compressed
    words = ("ct", folder / "packed.h5")
    flags = flags | {"device": "cpu", "memory": "44M", "output": "v.npy", "force": True}
    assert bytes_read(tomolith, *words, **flags) < 1.2 * (words[1].stat().st_size + 48 * MIB)
    assert tomolith.peak_bytes(*words, **flags) <= 44 * MIB
    tomolith.refuses(*words, **flags, scratch="nowhere", status=1, saying=["nowhere", "--scratch"])


def test_chunks_of_many_frames_are_decoded_once_by_one_thread(tomolith, tmp_path):
    noise = np.random.default_rng(3).integers(4000, 9000, (64, 64, 256), np.uint16)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("exchange/data", data=noise, chunks=(32, 64, 256), compression=1)
    flags = {"flats": 9000, "center": 127.5, "size": 8, "threads": 1, "device": "cpu"}
    assert bytes_read(tomolith, "ct", "a.h5", output="v.npy", **flags) < 3 * noise.nbytes


def test_damaged_frame_stops_every_stage(tomolith, tmp_path, counts, device):
    (tmp_path / "rows").mkdir()
    for row in range(40):
        name = tmp_path / f"rows/s{row}.tif"
        tifffile.imwrite(name, counts[:, row].astype(np.uint16), compression="zlib")
    with tifffile.TiffFile(name) as file:
        start = file.pages[0].dataoffsets[0]
    with name.open("r+b") as file:
        file.seek(start)
        file.write(bytes(40))
    flags = {"layout": "sinograms", "flats": 9000, "center": 23.5, "device": device, "slab": 4}
    done = tomolith.run("ct", "rows", output="v.npy", status=1, **flags)
    assert "s39.tif" in done.stderr
    assert not (tmp_path / "v.npy").exists()


@pytest.mark.parametrize(("size", "share"), [(48, None), (47, 0.8), (48, 1.2)])
def test_mask(reconstruct, counts, device, size, share):
    flags = {"device": device, "size": size, "flats": 9000, "hounsfield": 0.02}
    plain = reconstruct(counts[:, :3], SMALL, **flags).image
    masked = reconstruct(counts[:, :3], SMALL, mask=True, mask_radius=share, **flags).image
    inside = within(plain, 1, (share or 1) * size / 2)
    assert np.array_equal(masked[:, inside], plain[:, inside])
    assert np.all(masked[:, ~inside] == -1000)
    assert np.any(plain[:, ~inside] != -1000)


def test_mask_radius_needs_the_mask(tomolith, save, counts):
    flags = {"output": "v.npy", "mask_radius": 0.5}
    tomolith.refuses("ct", save(counts), **flags, status=2, saying=["--mask"])
    flags |= {"mask": True, "mask_radius": 40}
    tomolith.refuses("ct", "scan.npy", **flags, status=2, saying=["--mask-radius 40", "share"])


def test_flats_follow_a_beam_that_rises_and_falls(reconstruct, tmp_path, device):
    keys = np.repeat([1, 2, 0, 1, 0, 1], [2, 1, 50, 3, 130, 2])
    beam = np.interp(np.arange(len(keys)), [0.5, 54, 186.5], [1000, 1500, 700])
    beam[:2], beam[53:56], beam[-2:] = 1000, 1500, 700
    frames = beam[:, None, None] * np.ones((1, 3, 128))
    frames[keys == 0] *= np.exp(-PARALLEL.project(THREE))[:, None]
    frames[keys == 2] = 0
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        file["entry/definition"] = "NXtomo"
        file["entry/instrument/detector/data"] = frames.astype(np.float32) + 50
        file["entry/instrument/detector/image_key"] = keys
        file["entry/sample/rotation_angle"] = np.maximum(np.cumsum(keys == 0) - 1, 0)
    flags = {"pixel": 0.5, "center": 63.5, "device": device, "object_width": 1, "slab": 2}
    for views in (None, "::2"):
        truth = reconstruct(PARALLEL.project(THREE), views=views, **flags).image
        result = reconstruct("a.nxs", views=views, **flags)
        assert result.summary["flat-mode"] == "interpolate"
        assert relative(result.image[2], truth) < 3e-3
    assert_discs(result.image[0], 0.5, THREE)
    binned = reconstruct("a.nxs", bin="1,3", **flags)
    assert_discs(binned.image.squeeze(), 0.5, THREE)
    assert relative(reconstruct("a.nxs", flat_mode="mean", **flags).image[0], truth) > 0.2


def test_flats_before_and_after(tomolith, reconstruct, save):
    beam = np.linspace(1000, 600, 180)[:, None]
    counts = beam * np.exp(-PARALLEL.project(THREE))
    flats = np.repeat([1000.0, 600], 2)[:, None] * np.ones(128)
    result = reconstruct(counts, PARALLEL, flats=flats, flat_mode="interpolate")
    assert_discs(result.image, 0.5, THREE)
    assert "first half" in result.notes
    flags = {"flats": save(flats[:3], "odd.npy"), "flat_mode": "interpolate", "output": "v.npy"}
    tomolith.refuses("ct", "scan.npy", **flags, status=2, saying=["--flat-mode", "3"])
