"""Reading NumPy, MATLAB and raw files."""

import h5py
import numpy as np
import pytest
import scipy.io
from io_support import call, check_reads, noise, read, refusal, truncate

TYPES = ["?", "u1", "i1", "<u2", ">i2", ">u4", "<i4", ">u8", "<i8", "<f2", ">f2", ">f4", ">f8"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", "CF")
def test_npy_types(tmp_path, dtype, order):
    array = noise((5, 7, 40), dtype)
    np.save(tmp_path / "a.npy", np.asarray(array, order=order))
    check_reads(tmp_path / "a.npy", array)


def test_every_float16(tmp_path):
    array = np.arange(65536, dtype="u2").view("f2").reshape(256, 256)
    np.save(tmp_path / "a.npy", array)
    check_reads(tmp_path / "a.npy", array.astype("f4"))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_npy_versions_under_any_name(tmp_path, version):
    array = np.asfortranarray(noise((9, 11)))
    with open(tmp_path / "a.DAT", "wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))
    check_reads(tmp_path / "a.DAT", array)


@pytest.mark.parametrize("shape", [(600, 70, 67), (2100, 1100)])
def test_large_fortran_array_is_read_in_blocks(tmp_path, shape):
    array = noise(shape, "u4")
    np.save(tmp_path / "a.npy", np.asfortranarray(array))
    check_reads(tmp_path / "a.npy", array)
    assert call("read", tmp_path / "a.npy")["data"]["scratch_bytes"] < array.nbytes / 2


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((2, 2), "c8"), "'<c8'"),
        (np.zeros(3, [("a", "f4")]), "not real numbers"),
        (np.array(["a", "b"]), "not real numbers"),
        (np.zeros((2, 2, 2, 2)), "4 dimensions"),
        (np.zeros((0, 4)), "empty"),
    ],
)
def test_npy_that_is_no_image(tmp_path, array, words):
    np.save(tmp_path / "a.npy", array)
    assert words in refusal(tmp_path / "a.npy")


@pytest.mark.parametrize(("extent", "words"), [(10**4, "truncated"), (2**32, "larger than any")])
def test_small_npy_with_a_huge_shape(tmp_path, extent, words):
    with open(tmp_path / "a.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (extent,) * 3}
        np.lib.format.write_array_header_1_0(file, header)
    assert words in refusal(tmp_path / "a.npy")


def test_raw(tmp_path):
    array, path = noise((4, 5, 6), ">u2"), tmp_path / "a.raw"
    path.write_bytes(b"abc" + array.tobytes())
    check_reads(path, array, shape=[4, 5, 6], type="u16", big_endian=True, header=3)
    message = refusal(path, shape=[4, 5, 5], type="u16")
    assert "243 bytes" in message and "takes 200" in message
    assert "--shape and --type" in refusal(path)


def save_mat(path, variables, flavor):
    """Version 7.3 is HDF5 with reversed axes behind a header, and scipy does not write it."""
    if flavor != "7.3":
        scipy.io.savemat(path, variables, do_compression=flavor == "compressed")
        return

    def fill(group, fields):
        for name, value in fields.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
                kind = "struct"
            else:
                group.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
                kind = {"float64": "double", "float32": "single"}.get(
                    value.dtype.name, value.dtype.name
                )
            group[name].attrs["MATLAB_class"] = np.bytes_(kind)

    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file, variables)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("flavor", ["plain", "compressed", "7.3"])
class TestMatlab:
    @pytest.mark.parametrize(
        ("shape", "dtype"),
        [((5, 7, 40), "u2"), ((9, 4), "f8"), ((300, 60, 35), "i8"), ((1500, 400), "i8")],
    )
    def test_indices_are_matlabs(self, tmp_path, flavor, shape, dtype):
        array = (noise(shape, "u1") // 64).astype(dtype)
        save_mat(tmp_path / "a.mat", {"scan": array}, flavor)
        assert "scan" in check_reads(tmp_path / "a.mat", array)["notes"]

    @pytest.mark.parametrize("columns", [8, 560])
    def test_struct_with_angles(self, tmp_path, flavor, columns):
        sinogram, angles = noise((61, columns), "f8"), np.arange(61) * 0.5
        fields = {"sinogram": sinogram, "parameters": {"angles": angles, "gain": np.ones((2, 2))}}
        save_mat(tmp_path / "a.mat", {"CtDataFull": fields}, flavor)
        reply = check_reads(tmp_path / "a.mat", sinogram)
        np.testing.assert_allclose(reply["angles"], np.radians(angles))
        np.testing.assert_allclose(call("angles", tmp_path / "a.mat")["angles"], np.radians(angles))
        assert "CtDataFull.parameters.angles" in reply["notes"]

    def test_choice(self, tmp_path, flavor):
        array, path = noise((6, 8), "f4"), tmp_path / "a.mat"
        save_mat(path, {"one": array + 1, "s": {"two": array}, "theta": np.ones((5, 1))}, flavor)
        message = refusal(path)
        assert "--dataset" in message and "one (6 x 8)" in message and "s.two" in message
        assert "s.two" in refusal(path, dataset="three")
        assert check_reads(path, array, dataset="s.two")["angles"] is None
        np.testing.assert_array_equal(read(path, dataset="theta")["data"], np.ones((5, 1)))

    def test_truncated(self, tmp_path, flavor):
        save_mat(tmp_path / "a.mat", {"scan": noise((50, 80))}, flavor)
        assert "truncated" in refusal(truncate(tmp_path / "a.mat"))
