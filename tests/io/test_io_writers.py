"""What the writers leave, as other programs read it."""

import json
import os
import resource

import h5py
import numpy as np
import pytest
import tifffile
from io_support import noise, read, refusal, write
from PIL import Image

VOLUME = noise((3, 21, 33), "f4")
METADATA = {"input": "a=b\nimages=7 é\\u.tif", "scan": {"pixel": "0.5"}}
STORED = METADATA | {"format_version": 1}
SPACING = [0.25, 0.0571, 12.5]


@pytest.mark.parametrize("dtype", ["f4", "u2", "u1"])
@pytest.mark.parametrize("shape", [(3, 21, 33), (21, 33)])
def test_values(tmp_path, dtype, shape):
    array = noise(shape, dtype)
    for name in ("a.npy", "a.TIF", "a.hdf5"):
        write(tmp_path / name, array)
    with h5py.File(tmp_path / "a.hdf5") as file:
        stored = file["exchange/data"][:]
    for loaded in (np.load(tmp_path / "a.npy"), tifffile.imread(tmp_path / "a.TIF"), stored):
        np.testing.assert_array_equal(loaded, array, strict=True)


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
def test_size_limit_leaves_the_old_file(tmp_path, name, limit):
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    path, volume = tmp_path / name, noise((2, 120, 120), "f4")
    path.write_text("old")
    message = refusal(path, write, array=volume, replace=True, scan=True, before=restrict)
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
