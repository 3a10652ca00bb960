"""The kinds of values, pictures, and the depth scale."""

import h5py
import numpy as np
import pytest
import tifffile
from oct_support import assert_close, cosine, magnitudes, noise, without_mean
from PIL import Image

SPECTRA = noise(3, 40, 512)
DECIBELS = 20 * np.log10(magnitudes(SPECTRA))
NM = np.linspace(800, 900, 512)
BIN_UM = 1e-3 * 511 / 512 / (2 * (1 / 800 - 1 / 900))


def assert_gray(found, levels, black, white):
    assert (found.dtype, found.shape) == (np.uint8, levels.shape)
    assert np.abs(found - np.clip(255 * (levels - black) / (white - black), 0, 255)).max() < 0.55


@pytest.fixture
def write(tomolith, save, tmp_path):
    def run(name, **flags):
        run.summary = tomolith.summary("oct", save(SPECTRA), output=name, device="cpu", **flags)
        return tmp_path / name

    return run


def test_decibels_are_the_default(process, device):
    found = process(SPECTRA, output_values=None, device=device)
    assert found.dtype == np.float32
    assert_close(10 ** (found / 20), magnitudes(SPECTRA))


def test_decibels_are_not_normalized(process):
    found = process(cosine(50, 1024), output_values="db", window="none", background="none")
    assert found[50, 0] == pytest.approx(20 * np.log10(1000 * 512), abs=1e-3)


def test_raw_view(process):
    assert np.array_equal(
        process(SPECTRA, output_values="raw", background="none").swapaxes(1, 2), SPECTRA
    )
    assert_close(process(SPECTRA, output_values="raw").swapaxes(1, 2), without_mean(SPECTRA))


def test_gray_is_clamped(process):
    found = process(SPECTRA, output_values="gray", range="70:80")
    assert_gray(found, DECIBELS, 70, 80)
    assert min(np.mean(found == 0), np.mean(found == 255)) > 0.1


def test_rgba(process):
    found = process(SPECTRA, output_values="rgba", range="60:85")
    for channel in range(3):
        assert_gray(found[..., channel], DECIBELS, 60, 85)
    assert np.all(found[..., 3] == 255)


def test_line_of_zeros(process, device):
    spectra = SPECTRA[0] * (np.arange(40) != 7)[:, None].astype(np.uint16)
    found = process(spectra, output_values="db", background="none", device=device)
    assert np.isfinite(found).all()
    assert found[:, 7] == pytest.approx(-300, abs=0.01)
    assert not process(spectra, output_values="gray", background="none")[:, 7].any()


@pytest.mark.parametrize("values", ["db", "gray"])
def test_png_is_the_middle_bscan(write, values):
    picture = np.asarray(Image.open(write("b.png", range="60:85", output_values=values)))
    assert_gray(picture, DECIBELS[1], 60, 85)


def test_preview_picks_its_own_window(write, tmp_path):
    assert_close(10 ** (np.load(write("v.npy", preview="p.png")) / 20), magnitudes(SPECTRA))
    picture = np.asarray(Image.open(tmp_path / "p.png"))
    shown = (picture > 0) & (picture < 255)
    assert (picture.min(), picture.max()) == (0, 255)
    assert shown.mean() > 0.4
    assert np.corrcoef(picture[shown], DECIBELS[1][shown])[0, 1] > 0.999


@pytest.mark.parametrize(
    ("flags", "depth_um"),
    [({}, BIN_UM), ({"pad": 2, "refractive_index": 1.4}, BIN_UM / 2.8), ({"depth_pixel": 2e-3}, 2)],
)
def test_depth_scale(write, save, flags, depth_um):
    flags = flags | {"wavelengths": save(NM, "nm.txt"), "pixel": "0.01,0.02"}
    with h5py.File(write("v.h5", **flags)) as file:
        images = file["exchange/data"]
        assert images.attrs["element_size_um"] == pytest.approx([20, depth_um, 10])
        stored = images[()]
    with tifffile.TiffFile(write("v.tif", **flags)) as file:
        assert file.pages[0].resolution == pytest.approx((100, 1000 / depth_um), rel=1e-5)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("mm", 0.02)
        assert np.array_equal(file.asarray(), stored)
    assert write.summary["depth-step"] == pytest.approx(depth_um / 1000)


def test_depth_scale_of_a_tiff_without_a_pixel(write, save):
    with tifffile.TiffFile(write("v.tif", wavelengths=save(NM, "nm.txt"))) as file:
        assert file.pages[0].resolution == pytest.approx((1, 1000 / BIN_UM), rel=1e-5)
        assert file.imagej_metadata["yunit"] == "mm"


def test_mirror_lies_at_its_depth_in_millimeters(process, save):
    mirror = np.cos(4 * np.pi * 0.3e6 / NM)
    image = process(mirror, wavelengths=save(NM, "nm.txt"), background="none", pad=16)
    assert image.argmax() * process.summary["depth-step"] == pytest.approx(0.3, abs=2e-4)


def test_summary_shows_the_chain(tomolith, save):
    flags = {"output": "b.npy", "force": True, "device": "cpu"}
    said = tomolith.run("oct", save(SPECTRA), **flags).stderr
    assert "background mean; not resampled; dispersion none\n" in said
    flags |= {"dispersion": "12,-3", "dispersion_sign": "-", "background": "line"}
    said = tomolith.run("oct", save(SPECTRA), **flags, resample_polynomial="0,500").stderr
    assert "background line; resampled by a polynomial; dispersion 12,-3, negated\n" in said
