"""Decoding a stack once into a scratch file or memory."""

import resource

import h5py
import numpy as np
import pytest
import tifffile
from io_support import Refused, call, noise, read, refusal

VALUES = noise((11, 50, 9))


def compressed(folder, chunks):
    with h5py.File(folder / "scan.h5", "w") as file:
        file.create_dataset("data", data=VALUES, chunks=chunks, compression="gzip")
    return folder / "scan.h5"


def limit_files_to(size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.mark.parametrize("chunks", [(1, 50, 9), (4, 7, 5), (11, 1, 9), (11, 50, 2)])
def test_staged_and_other_rows_read_as_the_source(tmp_path, chunks):
    path = compressed(tmp_path, chunks)
    passes = [[30, 5, 3, 2, 49, 1], [0, 4, 28, 12]]
    reply = read(path, threads=3, stage=passes, scratch=str(tmp_path), frames=[1, 5, 2])
    assert reply["decoded_whole"]
    np.testing.assert_array_equal(reply["data"], VALUES[1::2])
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("in_memory", [True, False])
def test_staged_rows_need_no_source_and_only_their_own_room(tmp_path, in_memory):
    path = tmp_path / "scan.tif"
    tifffile.imwrite(path, VALUES, compression="zlib", photometric="minisblack")
    request = {"stage": [[25, 5], [20, 20]], "rows": [20, 20, 1], "empty": str(path)}
    request["before"] = limit_files_to(VALUES[:, 20:40].nbytes)
    reply = read(path, threads=3, scratch=None if in_memory else str(tmp_path), **request)
    np.testing.assert_array_equal(reply["data"], VALUES[:, 20:40])


def test_no_room_no_folder_and_cancelling(tmp_path):
    path = compressed(tmp_path, (1, 50, 9))
    request = {"threads": 1, "stage": [[0, 50]]}
    full = refusal(path, scratch=str(tmp_path), before=limit_files_to(4000), **request)
    assert "--scratch" in full
    absent = refusal(path, scratch=str(tmp_path / "absent"), **request)
    assert "--scratch" in absent and "absent: No such file" in absent
    with pytest.raises(Refused, match="cancelled"):
        read(path, cancel=True, **request)


def test_what_can_be_read_by_rows_needs_no_staging(tmp_path):
    assert not call("read", compressed(tmp_path, (1, 4, 9)))["decoded_whole"]
    with h5py.File(tmp_path / "plain.h5", "w") as file:
        file.create_dataset("data", data=VALUES, chunks=(2, 50, 9))
    tifffile.imwrite(tmp_path / "plain.tif", VALUES)
    tifffile.imwrite(tmp_path / "strips.tif", VALUES, compression="zlib", rowsperstrip=2)
    for name in ("plain.h5", "plain.tif", "strips.tif"):
        assert not call("read", tmp_path / name)["decoded_whole"]
