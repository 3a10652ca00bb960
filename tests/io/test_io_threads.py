"""Reading one stack from several threads at once."""

import resource
from functools import partial

import h5py
import numcodecs
import numpy as np
import pytest
import tifffile
from io_support import call, check_reads, noise, read, refusal
from PIL import Image

VALUES = noise((13, 40, 22))


def check_threads(path, expected, *, concurrent=True, whole=False, **request):
    reply = check_reads(path, expected, threads=4, **request)
    assert (reply["concurrent"], reply["decoded_whole"]) == (concurrent, whole)


def save(path, values=VALUES, name="data", libver=None, **options):
    with h5py.File(path, "a", libver=libver) as file:
        file.create_dataset(name, data=values, **options)
    return path


def join(path, parts, shape=VALUES.shape):
    """A virtual dataset of (where, file, its shape, what is taken from it)."""
    layout = h5py.VirtualLayout(shape, VALUES.dtype)
    for where, file, held, taken in parts:
        layout[where] = h5py.VirtualSource(file, "data", held)[taken]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("data", layout, fillvalue=7)
    return path


@pytest.mark.parametrize(
    ("dtype", "options", "concurrent", "whole"),
    [
        (">u2", {}, True, False),
        (
            "u2",
            {"chunks": (1, 40, 22), "maxshape": (None, 40, 22), "libver": "latest"},
            True,
            False,
        ),
        (">f4", {"chunks": (4, 7, 5)}, True, False),
        ("u2", {"chunks": (1, 40, 22), "compression": "gzip", "shuffle": True}, True, True),
        (">i4", {"chunks": (4, 7, 5), "compression": "gzip", "shuffle": True}, True, True),
        ("u2", {"chunks": (1, 40, 22), "fletcher32": True}, False, True),
        ("u2", {"chunks": (1, 1, 2)}, False, False),
    ],
)
def test_hdf5(tmp_path, dtype, options, concurrent, whole):
    values = noise(VALUES.shape, dtype)
    path = save(tmp_path / "a.h5", values, **options)
    check_threads(path, values, concurrent=concurrent, whole=whole)


def test_hdf5_that_grows_along_its_rows(tmp_path):
    options = {"chunks": (4, 7, 5), "maxshape": (13, None, 22), "libver": "latest"}
    check_reads(save(tmp_path / "a.h5", **options), VALUES, threads=4)


def test_blosc_with_skipped_unwritten_and_damaged_chunks(tmp_path):
    path, values = tmp_path / "a.h5", VALUES // 1024
    options = {"compression": 32001, "allow_unknown_filter": True, "fillvalue": 7}
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", values.shape, "u2", chunks=(1, 40, 22), **options)
        data.id.write_direct_chunk((0, 0, 0), values[0].tobytes(), filter_mask=1)
        for frame in range(2, 13):
            data.id.write_direct_chunk((frame, 0, 0), numcodecs.Blosc().encode(values[frame]))
    values[1] = 7
    check_threads(path, values, whole=True)
    with h5py.File(path, "a") as file:
        file["data"].id.write_direct_chunk((5, 0, 0), b"not what Blosc wrote")
    assert "damaged" in refusal(path, threads=4)


def test_virtual_datasets(tmp_path):
    save(tmp_path / "even.h5", VALUES[0:12:2], chunks=(2, 40, 22), compression="gzip")
    save(tmp_path / "odd.h5", VALUES.astype(">u2"))
    parts = [
        (np.s_[0:12:2], "even.h5", (6, 40, 22), ...),
        (np.s_[1:12:2], "odd.h5", VALUES.shape, np.s_[1:12:2]),
    ]
    expected = np.concatenate([VALUES[:12], np.full_like(VALUES[:1], 7)])
    check_threads(join(tmp_path / "a.h5", parts), expected, whole=True)
    nested = [(..., "a.h5", VALUES.shape, np.s_[3:])]
    check_threads(join(tmp_path / "b.h5", nested, (10, 40, 22)), expected[3:], whole=True)
    cropped = [(..., "a.h5", VALUES.shape, np.s_[:, 5:35])]
    path = join(tmp_path / "c.h5", cropped, (13, 30, 22))
    check_threads(path, expected[:, 5:35], concurrent=False, whole=True)


def test_more_sources_than_may_be_open(tmp_path):
    values = noise((200, 3, 4))
    parts = [
        (i, save(tmp_path / f"{i}.h5", frame), frame.shape, ...) for i, frame in enumerate(values)
    ]
    path = join(tmp_path / "a.h5", parts, values.shape)
    few = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (160, 160))
    check_threads(path, values, before=few)
    (tmp_path / "0.h5").unlink()
    save(tmp_path / "0.h5", values[0], fletcher32=True)
    assert "ulimit -n" in refusal(path, before=few)


@pytest.mark.parametrize(
    ("options", "whole"),
    [
        ({"rowsperstrip": 3, "byteorder": ">"}, False),
        ({"compression": "zlib"}, True),
        ({"tile": (16, 16)}, False),
    ],
)
def test_tiff_files_and_folders(tmp_path, options, whole):
    tifffile.imwrite(tmp_path / "a.tif", VALUES, **options)
    check_threads(tmp_path / "a.tif", VALUES, whole=whole)
    (folder := tmp_path / "folder").mkdir()
    for i in range(0, 13, 5):
        tifffile.imwrite(
            folder / f"p{i}.tif", VALUES[i : i + 5], photometric="minisblack", **options
        )
    check_threads(folder, VALUES, whole=whole)


def test_png_folder_and_npy(tmp_path):
    for i, frame in enumerate(VALUES):
        Image.fromarray(frame).save(tmp_path / f"p{i}.png")
    check_threads(tmp_path, VALUES, whole=True)
    np.save(tmp_path / "a.npy", VALUES)
    check_threads(tmp_path / "a.npy", VALUES)
    np.save(tmp_path / "a.npy", np.asfortranarray(np.zeros((40, 300, 200), "u2")))
    assert call("read", tmp_path / "a.npy")["decoded_whole"]


@pytest.mark.parametrize("bins", [(1, 2, 2), (2, 3, 4), (1, 1, 3)])
def test_picked_and_binned(tmp_path, bins):
    keys = np.array([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2])
    path = save(tmp_path / "a.h5", chunks=(4, 9, 22), compression="gzip")
    save(path, keys, "image_key")
    views = VALUES[keys == 0]
    counts = np.array(views.shape) // bins
    boxes = views[tuple(map(slice, counts * bins))].reshape(np.c_[counts, bins].ravel())
    for staging in ({}, {"stage": [[0, 40]]}):
        reply = read(path, threads=4, bins=bins, **staging)
        assert reply["concurrent"] and reply["decoded_whole"]
        np.testing.assert_allclose(reply["data"], boxes.mean(axis=(1, 3, 5)), rtol=1e-6)
