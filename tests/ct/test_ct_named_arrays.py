"""Flats, darks and angles among the named arrays of a file that follows no known layout."""

import h5py
import numpy as np
import pytest
from ct_support import THREE, Scan, relative

SCAN = Scan(views=60, columns=64, pixel=1)
GAIN = 20000 * (1 + 0.05 * np.random.default_rng(0).standard_normal((2, SCAN.columns)))
LINES = np.repeat(SCAN.project(THREE)[:, None], 2, 1).astype("f4")
VIEWS = np.round(500 + GAIN * np.exp(-LINES)).astype("u2")
FLATS = np.round(500 + GAIN * np.ones((3, 1, 1))).astype("u2")
DARKS = np.full_like(FLATS, 500)
OTHER_FLATS = FLATS[..., ::-1] * 2


@pytest.fixture
def store(tmp_path):
    def save(arrays, name="scan.h5"):
        if name.endswith(".npz"):
            np.savez(tmp_path / name, **arrays)
        elif name.endswith(".mat"):
            pytest.importorskip("scipy.io").savemat(tmp_path / name, arrays)
        elif name.endswith(".fits"):
            fits = pytest.importorskip("astropy.io.fits")
            units = [fits.ImageHDU(array, name=key) for key, array in arrays.items()]
            fits.HDUList([fits.PrimaryHDU(), *units]).writeto(tmp_path / name)
        else:
            with h5py.File(tmp_path / name, "w") as file:
                file.update(arrays)
        return name

    return save


@pytest.fixture
def check(reconstruct):
    def run(source, **flags):
        wanted = reconstruct(LINES, SCAN)
        result = reconstruct(source, pixel=1, center=SCAN.center, **flags)
        assert relative(result.image, wanted.image) < 2e-3
        assert result.warnings == wanted.warnings
        return result

    return run


@pytest.mark.parametrize("name", ["s.h5", "s.npz", "s.mat", "s.fits"])
@pytest.mark.parametrize(("flats", "darks"), [("flats", "darks"), ("img_bkg", "dc")])
def test_each_format(store, check, name, flats, darks):
    check(store({"tomo": VIEWS, flats: FLATS, darks: DARKS}, name))


@pytest.mark.parametrize(
    "arrays",
    [
        {"exchange/data": VIEWS, "exchange/data_flat": FLATS, "exchange/data_dark": DARKS},
        {"a/exchange/data": VIEWS, "a/exchange/data_white": FLATS, "a/exchange/data_dark": DARKS},
        {"scan/data": VIEWS, "flat/data": FLATS, "dark/data": DARKS},
        {"a/tomo": VIEWS, "a/ref": FLATS, "b/flat": OTHER_FLATS, "dark": DARKS},
        {"tomo": VIEWS, "flat": FLATS, "flat_avg": OTHER_FLATS[0], "dark": DARKS[0]},
        {"tomo": VIEWS, "flat": np.tile(FLATS, (15, 1, 1)), "dark": DARKS},
        {"tomo": VIEWS, "flat_pre": FLATS - 900, "flat_post": FLATS + 900, "dark": DARKS},
        {"white_oak": VIEWS, "white_oak_flat": FLATS, "dark": DARKS, "mask": FLATS[0] * 0},
        {"attenuation": LINES, "flat": FLATS, "dark": DARKS},
    ],
    ids=" ".join,
)
def test_layouts(store, check, arrays):
    check(store(arrays))


@pytest.mark.parametrize(
    "flats", [{"oak_flat": FLATS, "pine_flat": OTHER_FLATS}, {"flat": DARKS}], ids=["two", "dark"]
)
def test_flats_in_doubt(store, check, tomolith, flats):
    source = store({"tomo": VIEWS, "dark": DARKS} | flats)
    tomolith.refuses("ct", source, output="v.npy", status=1, saying=["--flats"])
    check(source, flats=FLATS)


def test_a_map_of_gains_is_no_dark(store, tomolith):
    source = store({"tomo": VIEWS, "gain": GAIN / 20000})
    assert "darks" not in " ".join(tomolith.summary("info", source)["notes"])


def test_angles_in_thousandths_of_a_degree(store, check):
    source = store({"tomo": LINES, "theta": np.arange(60) * 3000})
    assert "thousandths of a degree" in check(source).notes
