"""Reading OCT recordings from raw files, pipes, array files and text."""

import os
import threading

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile
from io_support import Refused, measured_file, noise, refusal, spectra, write
from numpy.testing import assert_array_equal

VOLUME = noise((4, 6, 16))
LINES = VOLUME.reshape(-1, 16)


@pytest.fixture(params=["file", "input", "fifo"])
def raw(request, tmp_path):
    """Reads bytes as a recording that comes by each way."""

    def read(content, **hints):
        path = tmp_path / "a.bin"
        path.unlink(missing_ok=True)
        if request.param == "input":
            return spectra("-", piped=content, **hints)
        if request.param == "fifo":
            os.mkfifo(path)
            threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
        else:
            path.write_bytes(content)
        return spectra(path, **hints)

    return read


@pytest.mark.parametrize("trailer", [0, 5, 700])
def test_raw_layout(raw, trailer):
    frames = b"".join(b"frame" + frame.astype(">u2").tobytes() for frame in VOLUME)
    content = b"head" * 3 + frames + b"t" * trailer
    hints = {"samples": 16, "ascans": 6, "header": 12, "frame_header": 5, "trailer": trailer}
    assert_array_equal(raw(content, big_endian=True, **hints)["data"], VOLUME, strict=True)
    part = raw(content, big_endian=True, lines=[5, 17], **hints)["data"]
    assert_array_equal(part, LINES[5:17].reshape(2, 6, 16))


def test_lines_come_before_the_size(raw):
    reply = raw(LINES.tobytes() + b"odd", samples=16, lines=[3, 10])
    assert_array_equal(reply["data"], LINES[3:10], strict=True)
    reply = raw(LINES.tobytes(), samples=16, ascans=7, lines=[3, -1])
    assert_array_equal(reply["data"], LINES[3:].reshape(3, 7, 16))


def test_types(raw):
    packed, floats = noise((2, 3, 24), "u1"), noise((2, 3, 16), "f4")
    reply = raw(packed.tobytes(), samples=16, ascans=3, packed=True)
    assert_array_equal(reply["data"], packed, strict=True)
    assert_array_equal(raw(floats.tobytes(), samples=16, ascans=3, type="f32")["data"], floats)
    digits = packed % 10 + ord("0")
    assert_array_equal(raw(digits.tobytes(), samples=24, ascans=3, type="u8")["data"], digits)


@pytest.mark.parametrize("size", [0, 100, 192 + 32, 767])
def test_early_end(raw, size):
    with pytest.raises(Refused, match=f"{size} bytes|empty"):
        raw(VOLUME.tobytes()[:size], samples=16, ascans=6)


def test_what_must_be_said(tmp_path):
    path = tmp_path / "a.raw"
    noise((1000, 1024)).tofile(path)
    assert "--samples" in refusal(path, spectra)
    assert spectra(path, samples=1024)["shape"] == [1, 1000, 1024]
    message = refusal(path, spectra, samples=1024, ascans=512)
    for words in ("2048000", "2097152", "--samples 1024 --ascans 500 or 1000", "--samples 2048"):
        assert words in message
    with pytest.raises(Refused, match="--ascans"):
        spectra("-", piped=b"", samples=16)


def test_array_files(tmp_path):
    np.save(tmp_path / "c.npy", VOLUME)
    np.save(tmp_path / "f.npy", np.asfortranarray(VOLUME))
    scipy.io.savemat(tmp_path / "a.mat", {"fringes": VOLUME})
    tifffile.imwrite(tmp_path / "a.tif", VOLUME, photometric="minisblack")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("fringes", data=VOLUME, chunks=(3, 2, 16), compression="gzip")
    for path in tmp_path.iterdir():
        assert_array_equal(spectra(path, samples=16)["data"], VOLUME, strict=True)
        part = spectra(path, lines=[1, 21], ascans=4)["data"]
        assert_array_equal(part, LINES[1:21].reshape(5, 4, 16))
        assert_array_equal(spectra(path, ascans=24)["data"], LINES, strict=True)
    assert "16 samples a line, not 8" in refusal(path, spectra, samples=8)
    assert "--ascans 4 or 6" in refusal(path, spectra, ascans=5)
    assert "0:24" in refusal(path, spectra, lines=[0, 25])


def test_large_fortran_order(tmp_path):
    volume = noise((40, 64, 1024))
    np.save(tmp_path / "a.npy", np.asfortranarray(volume))
    assert_array_equal(spectra(tmp_path / "a.npy", lines=[64, -1])["data"], volume[1:])


def test_vectors_are_one_ascan(tmp_path):
    np.save(tmp_path / "a.npy", LINES[0])
    for way in ("row", "column"):
        scipy.io.savemat(tmp_path / f"{way}.mat", {"a": LINES[0]}, oned_as=way)
    for path in tmp_path.iterdir():
        assert_array_equal(spectra(path)["data"], LINES[0], strict=True)


def test_own_settings_come_back(tmp_path):
    write(tmp_path / "a.h5", VOLUME, metadata={"scan": {"repeats": "2"}})
    assert spectra(tmp_path / "a.h5")["settings"] == {"repeats": "2"}


@pytest.mark.parametrize(
    ("table", "expected", "hints"),
    [
        (LINES[0], LINES[0], {"samples": 16, "type": "u16"}),
        (LINES[:1], LINES[0], {}),
        (LINES, LINES, {}),
        (LINES[:3].T, LINES[:3], {}),
        (LINES.T, LINES, {"samples": 16}),
        (np.c_[np.arange(16), LINES[0]], LINES[0], {}),
        (np.c_[LINES[0], np.linspace(800, 900, 16)], LINES[0], {}),
        (np.c_[np.linspace(900, 800, 16), LINES[:2].T], LINES[:2], {}),
    ],
)
def test_text(tmp_path, table, expected, hints):
    np.savetxt(tmp_path / "a.dat", table, "%.1f", ",", "\r\n")
    data = spectra(tmp_path / "a.dat", **hints)["data"]
    assert_array_equal(data, expected.astype(float), strict=True)


def test_measured():
    path = measured_file("oct/pdms-930/bscan.raw")
    lines = np.fromfile(path, "<u2", 1049 * 1024, offset=552).reshape(-1, 1024)
    reply = spectra(path, samples=1024, header=552, lines=[25, 1049])
    assert_array_equal(reply["data"], lines[25:])
    mirror = path.with_name("mirror1.txt")
    assert_array_equal(spectra(mirror)["data"], np.loadtxt(mirror))
