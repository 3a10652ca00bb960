"""What the writers leave, as other programs read it."""

import json
import os
import resource
import zlib

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
import zarr
from io_support import check_reads, noise, read, refusal, write
from PIL import Image

VOLUME = noise((3, 21, 33), "f4")
METADATA = {"input": "a=b\nimages=7 é\\u.tif", "scan": {"pixel": "0.5"}}
STORED = METADATA | {"format_version": 1}
SPACING = [0.25, 0.0571, 12.5]
ARRAY_FILES = ("a.npy", "a.TIF", "a.hdf5")


def check_array_files(tmp_path, array, **request):
    for name in ARRAY_FILES:
        write(tmp_path / name, array, **request)
    with h5py.File(tmp_path / "a.hdf5") as file:
        stored = file["exchange/data"][:]
    for loaded in (np.load(tmp_path / "a.npy"), tifffile.imread(tmp_path / "a.TIF"), stored):
        np.testing.assert_array_equal(loaded, array, strict=True)


@pytest.mark.parametrize("dtype", ["f4", "u2", "i2", "u1"])
@pytest.mark.parametrize("shape", [(3, 21, 33), (21, 33)])
def test_values(tmp_path, dtype, shape):
    check_array_files(tmp_path, noise(shape, dtype))


@pytest.mark.parametrize("form", [{}, {"open_ended": True}])
def test_complex(tmp_path, form):
    pairs = noise((123, 5, 14), "f4")
    check_array_files(tmp_path, pairs.view("c8"), **form)
    for name in ARRAY_FILES:
        assert check_reads(tmp_path / name, pairs, complex=True)["complex"]
        refusal(tmp_path / name)
    assert "complex" in refusal(tmp_path / "a.png", write, array=pairs.view("c8"))


@pytest.mark.parametrize(("form", "shown"), [({}, 1), ({"open_ended": True}, 0)])
def test_rgba(tmp_path, form, shown):
    colors = noise((3, 5, 7, 4), "u1")
    check_array_files(tmp_path, colors, shape=[3, 5, 7], rgba=True, **form)
    write(tmp_path / "a.png", colors, shape=[3, 5, 7], rgba=True, **form)
    for name, frame in (("a.png", shown), ("a.TIF", 0)):
        with Image.open(tmp_path / name) as image:
            np.testing.assert_array_equal(image, colors[frame])


@pytest.mark.parametrize("frames", [1, 35])
def test_folders_and_nifti_of_open_length(tmp_path, frames):
    import zarr  # slow to import

    volume = noise((frames, 5, 70), "u1")
    for name in ("a/", "a.zarr", "a.nii"):
        write(f"{tmp_path}/{name}", volume, open_ended=True)
    pages = [tifffile.imread(path) for path in sorted((tmp_path / "a").iterdir())]
    group = zarr.open_group(tmp_path / "a.zarr", mode="r")
    for loaded in (pages, group["0"][:], np.asarray(nibabel.load(tmp_path / "a.nii").dataobj).T):
        np.testing.assert_array_equal(loaded, volume, strict=True)
    assert group["1"].shape == ((frames + 1) // 2, 3, 35)


def test_complex_nifti_but_no_complex_zarr(tmp_path):
    values = noise((3, 5, 14), "f4").view("c8")
    write(tmp_path / "a.nii", values)
    np.testing.assert_array_equal(np.asarray(nibabel.load(tmp_path / "a.nii").dataobj).T, values)
    assert "real number" in refusal(tmp_path / "a.zarr", write, array=values)
    assert not list(tmp_path.glob(".tomolith*"))


def test_one_row(tmp_path):
    row = VOLUME[0, 0]
    for name in ("a.npy", "a.h5"):
        write(tmp_path / name, row)
        np.testing.assert_array_equal(read(tmp_path / name)["data"], row, strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), row, strict=True)


@pytest.mark.parametrize(
    ("spacing", "units"),
    [([0, 0.002, 0], ["pixel", "mm", None]), ([0, 0, 0.01], ["mm", "pixel", "pixel"])],
)
def test_partly_known_spacing(tmp_path, spacing, units):
    check_array_files(tmp_path, VOLUME, spacing=spacing)
    with tifffile.TiffFile(tmp_path / "a.TIF") as tiff, h5py.File(tmp_path / "a.hdf5") as file:
        assert [tiff.imagej_metadata.get(key) for key in ("unit", "yunit", "zunit")] == units
        assert tiff.pages[0].resolution == pytest.approx([1 / (mm or 1) for mm in spacing[:0:-1]])
        assert "element_size_um" not in file["exchange/data"].attrs


def test_png_with_window(tmp_path):
    write(tmp_path / "a.png", np.array([[-300, 20, 30, 71, 1e9]], "f4"), window=[20, 71])
    with Image.open(tmp_path / "a.png") as image:
        np.testing.assert_array_equal(image, [[0, 0, 50, 255, 255]])


@pytest.mark.parametrize("shape", [(1500, 2000), (3, 70000), (70000, 1)])
def test_png_in_many_strips(tmp_path, shape):
    picture = noise(shape, "u1")
    write(tmp_path / "a.png", picture)
    with Image.open(tmp_path / "a.png") as image:
        np.testing.assert_array_equal(image, picture)
    data, stream = (tmp_path / "a.png").read_bytes()[8:], b""
    while data:
        end = 8 + int.from_bytes(data[:4], "big")
        stream += data[8:end] if data[4:8] == b"IDAT" else b""
        data = data[end + 4 :]
    assert len(zlib.decompress(stream)) == picture.size + len(picture)  # and its checksum holds


def test_png_window_of_a_small_object_between_the_sampled_pixels(tmp_path):
    picture = np.zeros((1024, 1024), "f4")
    picture[500, 501] = 7
    write(tmp_path / "a.png", picture)
    with Image.open(tmp_path / "a.png") as image:
        assert image.text["window"] == "0:7"


def test_png_of_decibels(tmp_path):
    picture = 40 + 5 * noise((100, 100), "f4")
    picture[:3], picture[40:] = 90, -300
    write(tmp_path / "a.png", picture, decibels=True)
    with Image.open(tmp_path / "a.png") as image:
        assert list(map(float, image.text["window"].split(":"))) == pytest.approx([40, 90], abs=1)


def test_tiff_for_imagej(tmp_path):
    write(tmp_path / "a.tif", VOLUME, spacing=SPACING, metadata=METADATA)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        imagej = tiff.imagej_metadata
        assert [imagej[key] for key in ("images", "slices", "unit", "spacing")] == [
            3,
            3,
            "mm",
            0.25,
        ]
        assert json.loads(imagej["tomolith"]) == STORED
        assert tiff.pages[0].resolution == pytest.approx((1 / 12.5, 1 / 0.0571))
        assert tiff.series[0].dataoffset is not None
    with Image.open(tmp_path / "a.tif") as image:
        image.seek(2)
        np.testing.assert_array_equal(image, VOLUME[2])


def test_dxchange(tmp_path):
    write(tmp_path / "a.h5", VOLUME, spacing=SPACING, metadata=METADATA, scan=True)
    with h5py.File(tmp_path / "a.h5") as file:
        assert json.loads(file.attrs["tomolith"]) == STORED
        scan = file["exchange"]
        assert scan["data"].chunks is None
        np.testing.assert_array_equal(scan["data"], VOLUME)
        np.testing.assert_allclose(scan["data"].attrs["element_size_um"], [250, 57.1, 12500])
        np.testing.assert_allclose(scan["theta"], np.degrees([0, 1, 2]))
        np.testing.assert_array_equal([scan["data_white"], scan["data_dark"]], [VOLUME[:1]] * 2)


def test_png_window_ignores_outliers(tmp_path):
    volume = noise((3, 100, 100), "f4")
    volume[1, 0, :3] = 1e9, -np.inf, np.nan
    write(tmp_path / "a.png", volume, metadata=METADATA)
    with Image.open(tmp_path / "a.png") as image:
        assert json.loads(image.text["tomolith"]) == STORED
        black, white = map(float, image.text["window"].split(":"))
        assert (black, white) == pytest.approx((-3.1, 3.1), abs=0.3)
        expected = np.nan_to_num(np.clip(255 * (volume[1] - black) / (white - black), 0, 255))
        np.testing.assert_allclose(image, expected, atol=0.501)


@pytest.mark.parametrize("picture", [noise((8, 9), "u1") // 2, np.zeros((8, 9), "f4")])
def test_png_without_window(tmp_path, picture):
    write(tmp_path / "a.png", picture)
    with Image.open(tmp_path / "a.png") as image:
        np.testing.assert_array_equal(image, picture)


@pytest.mark.parametrize("name", ["a.tif", "a.h5", "a.png"])
def test_metadata_comes_back(tmp_path, name):
    write(tmp_path / name, VOLUME, metadata=METADATA)
    reply = read(tmp_path / name)
    assert (reply["metadata"], reply["settings"]) == (METADATA, METADATA["scan"])


def test_a_folder_has_the_metadata_that_all_its_files_share(tmp_path):
    frames, metadata = noise((3, 4, 5)), {"scan": {"pixel": "0.5"}}
    write(f"{tmp_path}/a/", frames, metadata=metadata)
    reply = read(tmp_path / "a")
    assert (reply["metadata"], reply["settings"]) == (metadata, metadata["scan"])
    write(tmp_path / "a/slice_00003.tif", frames[:1], metadata={"scan": {"pixel": "2"}})
    reply = read(tmp_path / "a")
    assert not reply.get("metadata") and not reply["settings"]
    assert "several runs" in reply["notes"]


def test_later_metadata_is_noted(tmp_path):
    path = tmp_path / "a.tif"
    write(path, VOLUME, metadata=METADATA)
    path.write_bytes(path.read_bytes().replace(b'"format_version": 1', b'"format_version": 2'))
    reply = read(path)
    np.testing.assert_array_equal(reply["data"], VOLUME)
    assert (reply["metadata"], reply["settings"]) == (None, {})
    assert "version 2" in reply["notes"]


@pytest.mark.parametrize("name", ["a.tif", "a.h5", "a.npy", "a.png"])
@pytest.mark.parametrize("limit", [0, 100, 3000, 9000])
@pytest.mark.parametrize("form", [{"scan": True}, {"open_ended": True}])
def test_size_limit_leaves_the_old_file(tmp_path, name, limit, form):
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    path, volume = tmp_path / name, noise((2, 120, 120), "f4")
    path.write_text("old")
    message = refusal(path, write, array=volume, replace=True, before=restrict, **form)
    assert "File too large" in message
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_permissions_follow_umask(tmp_path):
    write(tmp_path / "a.h5", VOLUME, before=lambda: os.umask(0o027))
    assert (tmp_path / "a.h5").stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(
    os.environ.get("TOMOLITH_LARGE_TESTS") != "1",
    reason="writes 4.4 GB; set TOMOLITH_LARGE_TESTS=1",
)
def test_tiff_past_4_gb(tmp_path):
    path, frames = tmp_path / "a.tif", noise((11, 1024, 1024), "f4")
    try:
        write(path, frames, shape=[1045, 1024, 1024])
        np.testing.assert_array_equal(tifffile.memmap(path, mode="r")[1044], frames[10])
        np.testing.assert_array_equal(read(path, frames=[1044, 1, 1])["data"][0], frames[10])
    finally:
        path.unlink(missing_ok=True)


def test_zarr_compresses_all_chunks_but_those_of_mere_noise(tmp_path):
    volume = noise((4, 1024, 1024), "f4")
    volume[:, :100, :256] = 0
    write(tmp_path / "a.zarr", volume)
    array = zarr.open(tmp_path / "a.zarr", mode="r")["0"]
    np.testing.assert_array_equal(array, volume)
    plain = 4 * np.prod(array.chunks)
    assert (tmp_path / "a.zarr/0/0/0/0").stat().st_size < 0.7 * plain
    assert (tmp_path / "a.zarr/0/0/1/1").stat().st_size >= plain
