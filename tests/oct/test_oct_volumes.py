"""Scan patterns, repeats, en-face views and flow."""

import numpy as np
import pytest
import scipy.io
from oct_support import assert_close, cosine, magnitudes, noise

SPECTRA = noise(6, 12, 256)
IMAGES = magnitudes(SPECTRA)


@pytest.mark.parametrize(("flip", "first"), [("even", 0), ("odd", 1)])
def test_flip(process, device, flip, first):
    spectra = noise(3, 12, 1024)
    expected = magnitudes(spectra)
    expected[first::2] = expected[first::2, :, ::-1]
    assert_close(process(spectra, flip=flip, device=device), expected)


def test_sinusoidal_scan(process):
    columns = 12 / np.pi * np.arccos(1 - 2 * np.arange(12) / 12)
    expected = np.apply_along_axis(lambda row: np.interp(columns, np.arange(12), row), 2, IMAGES)
    assert_close(process(SPECTRA, sinusoidal=True), expected)


@pytest.mark.parametrize(("repeats", "adjacent"), [(3, 1), (1, 4), (2, 3)])
def test_repeats(process, repeats, adjacent):
    expected = IMAGES.reshape(-1, repeats, 128, 12 // adjacent, adjacent).mean(axis=(1, 4))
    found = process(SPECTRA, repeats=repeats, ascan_repeats=adjacent, output_values="db")
    assert_close(10 ** (found / 20), expected)


def test_wandering_phase_does_not_wash_out(process):
    spectra = np.array([[cosine(40, phase=turn * np.pi / 2)] * 2 for turn in range(4)])
    found = process(spectra, repeats=4, background="none", window="none")
    assert found[0, 40] == pytest.approx(1000 * 128, rel=1e-5)


@pytest.mark.parametrize("projection", ["mean", "max"])
def test_en_face(process, projection):
    expected = getattr(IMAGES[:, 20:50], projection)(axis=1)
    assert_close(process(SPECTRA, en_face=projection, depths="20:50"), expected)


def test_speckle_variance(process):
    expected = IMAGES.reshape(2, 3, 128, 12).var(axis=1)
    assert_close(process(SPECTRA, repeats=3, contrast="variance", background="mean"), expected)


@pytest.fixture(scope="session")
def flow(lasting_tomolith):
    """A recording whose repeats the file states, and the flag that calibrates it."""
    flags = {"phantom": "flow", "samples": 512, "ascans": 100, "noise": True}
    lasting_tomolith.run("simulate", "oct", output="flow.h5", truth="flow.json", **flags)
    folder = lasting_tomolith.folder
    return folder / "flow.h5", {"calibration": folder / "flow.json"}


VESSEL = np.s_[0, 96:109, 44:56]
STILL = np.s_[0, 55:75, :]


def test_doppler_without_bulk_motion(process, flow, device):
    steps = process(flow[0], contrast="doppler", device=device, **flow[1])
    assert np.median(steps[VESSEL]) == pytest.approx(1, abs=0.15)
    assert np.median(np.abs(steps[STILL])) < 0.1


def test_decorrelation_without_bulk_motion(process, flow):
    image = process(flow[0], contrast="decorrelation", **flow[1])
    assert 0 <= image.min() <= image.max() <= 1
    assert np.median(image[VESSEL]) > 0.3
    assert np.median(image[STILL]) < 0.05


def test_variance_shows_the_vessel(process, flow):
    image = process(flow[0], contrast="variance", **flow[1])
    assert np.median(image[VESSEL]) > 5 * np.median(image[STILL])


def test_doppler_between_adjacent_lines(process):
    def line(repeat):
        still = sum(cosine(depth, phase=depth + 2 * repeat) for depth in range(10, 60, 4))
        return still + cosine(90, phase=(2 - 0.7) * repeat)

    spectra = np.array([line(repeat) for repeat in range(4)] * 3)
    steps = process(spectra, ascan_repeats=4, contrast="doppler", background="none")
    assert steps[[30, 90]] == pytest.approx(np.array([[0] * 3, [-0.7] * 3]), abs=0.02)


def test_flip_keeps_the_sign_of_doppler(process):
    moving = [cosine(30, 256, phase=0.7 * step) / 2 + cosine(80, 256) for step in range(4)]
    spectra = np.tile(moving, (2, 3, 1))
    flags = {"ascan_repeats": 4, "contrast": "doppler", "background": "none", "flip": "odd"}
    assert process(spectra, **flags)[:, 30] == pytest.approx(0.7, abs=0.02)


def test_empty_space_shows_no_flow(tomolith, flow):
    path, flags = flow
    tomolith.run("oct", path, **flags, contrast="decorrelation", device="cpu", output="flow.npy")
    image = np.load(tomolith.folder / "flow.npy")[0]
    assert image[28:44, 25:40].mean() < image[98:106, 47:53].mean() / 2


def test_gray_window_comes_from_the_middle_of_a_volume(process):
    spectra = noise(5, 12, 256).astype(np.float32)
    spectra[0] = 0
    gray = process(spectra, output_values="gray")
    assert 0 < (gray[2] == 255).mean() < 0.01


def test_spectra_may_be_the_columns_of_a_matlab_array(tomolith):
    scipy.io.savemat(tomolith.folder / "columns.mat", {"spectra": SPECTRA[0].T})
    flags = {"samples": 256, "ascans": 6, "output_values": "linear", "device": "cpu"}
    tomolith.run("oct", "columns.mat", **flags, output="images.npy")
    expected = magnitudes(SPECTRA[0].reshape(2, 6, 256))
    assert_close(np.load(tomolith.folder / "images.npy"), expected)
