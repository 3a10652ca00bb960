"""`simulate ct` against closed forms and Poisson statistics, and its scans through `ct`."""

import h5py
import numpy as np
import pytest
import tifffile
from ct_support import CURVED, MU, assert_discs, every_geometry, plain_fbp, relative, within
from pytest import approx

# In radii of the field of view, and for z in half heights of the detector, whose depth is twice
# the radius: (x, y, z, radius, attenuation).
BALLS = [(0.4, 0.2, 0.2, 0.3, 0.02), (-0.45, 0.35, -0.2, 0.2, 0.03), (-0.1, -0.55, 0.1, 0.12, 0.04)]


def field_radius(scan):
    half = (scan.columns / 2 - abs(scan.offset)) * scan.pixel
    if scan.beam == "parallel":
        return half
    ratio = half / scan.source_detector
    return scan.source_axis * np.sin(ratio if scan.beam == "curved" else np.arctan(ratio))


def cut_balls(scan, row, rows):
    height, unit = ((rows - 1) / 2 - row) / (rows / 2), field_radius(scan)
    squares = [(x, y, r**2 - (height - z) ** 2 / 4, mu) for x, y, z, r, mu in BALLS]
    return [(unit * x, unit * y, unit * np.sqrt(r2), mu) for x, y, r2, mu in squares if r2 > 0]


@every_geometry
def test_projections_and_truth_follow_the_conventions(tomolith, tmp_path, scan):
    scan = scan.but(offset=-2.5, start=20, stop=-340)
    flags = scan.flags() | {"shape": f"{scan.views},9,128", "phantom": "balls"}
    tomolith.run("simulate", "ct", **flags, output="s.npy", truth="t.npy")
    expected = np.stack([scan.project(cut_balls(scan, row, 9)) for row in range(9)], axis=1)
    assert relative(np.load(tmp_path / "s.npy"), expected) < 1e-5
    for row in (2, 4):
        assert_discs(np.load(tmp_path / "t.npy")[row], 0.5, cut_balls(scan, row, 9))


@every_geometry
@pytest.mark.parametrize("name", ["s.h5", "s.tif"])
def test_scan_keeps_its_geometry(tomolith, reconstruct, scan, name):
    scan = scan.but(offset=3.25, start=10, stop=10 - scan.stop)
    flags = scan.flags() | {"shape": f"{scan.views},5,128", "phantom": "balls"}
    tomolith.run("simulate", "ct", **flags, output=name)
    result = reconstruct(name)
    assert result.summary["center"] == approx(scan.center, abs=0.25)
    assert_discs(result.image[2], 0.5, cut_balls(scan, 2, 5), tolerance=0.01)
    assert result.warnings == ""


def test_head_comes_back_from_noisy_counts(tomolith, reconstruct, device, tmp_path):
    flags = {"geometry": "fan", "detector": "curved", "shape": "540,2,256", "darks": 100}
    tomolith.run("simulate", "ct", **flags, noise=True, output="s.h5", truth="t.npy")
    result = reconstruct("s.h5", object_width=1, device=device)
    image, truth = result.image, np.load(tmp_path / "t.npy")
    field = within(image, 0.5, 60)
    with h5py.File(tmp_path / "s.h5") as file:
        counts, flats, darks = (file[f"exchange/data{it}"][:, 0] for it in ("", "_white", "_dark"))
    sinogram = np.log((flats.mean(0) - darks.mean(0)) / (counts - darks.mean(0)))
    scan = CURVED.but(columns=256, source_axis=250, source_detector=500, views=540)
    expected = plain_fbp(sinogram, scan.but(offset=result.summary["center"] - 127.5))
    assert relative(image[0, field], expected[field]) < 3e-3
    assert image[:, field].mean() == approx(truth[:, field].mean(), rel=0.01)


@pytest.mark.parametrize("photons", [20, 5000])
def test_noise_is_poisson_and_seeded(tomolith, tmp_path, photons):
    def counts(**flags):
        flags |= {"shape": "400,2,64", "flats": photons, "phantom": "disc", "force": True}
        tomolith.run("simulate", "ct", **flags, output="s.h5")
        with h5py.File(tmp_path / "s.h5") as file:
            return file["exchange/data"][()].astype(float)

    mean, noisy = counts(), counts(noise=True, seed=7)
    scores = (noisy - mean) / np.sqrt(mean)
    assert (scores.mean(), scores.std()) == approx((0, 1), abs=0.02)
    assert np.array_equal(counts(noise=True, seed=7), noisy)
    assert np.mean(counts(noise=True, seed=8) != noisy) > 0.5


def test_flats_and_darks_beside_a_tiff(tomolith, tmp_path):
    flags = {"shape": "10,2,64", "phantom": "disc", "pixel": 1, "flats": 1000, "darks": 50}
    tomolith.run("simulate", "ct", **flags, output="s.tif")
    counts, flat, dark = (
        tifffile.imread(tmp_path / f"s{it}.tif") for it in ("", "_flats", "_darks")
    )
    chords = 2 * np.sqrt(np.maximum(25.6**2 - (np.arange(64) - 31.5) ** 2, 0))
    assert np.allclose(-np.log((counts - dark) / (flat - dark)), MU * chords, atol=1e-5)
    assert dark.mean() == approx(50, rel=0.02)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [({"shape": "0,8"}, "--shape"), ({"flats": 0}, "--flats"), ({"truth": "s.h5"}, "different")],
)
def test_wrong_usage(tomolith, flags, phrase):
    tomolith.refuses("simulate", "ct", **flags, output="s.h5", status=2, saying=[phrase])


@pytest.mark.parametrize("photons", [20000, 70])
def test_noise_is_the_same_on_any_number_of_threads(tomolith, tmp_path, monkeypatch, photons):
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        flags = {"shape": "3,96,128", "flats": photons, "noise": True}
        tomolith.run("simulate", "ct", output=f"{threads}.npy", **flags)
    assert np.array_equal(np.load(tmp_path / "1.npy"), np.load(tmp_path / "3.npy"))
    first, second = np.load(tmp_path / "3_flats.npy")[:2].astype(float)
    noise = (first - second) / np.sqrt(first + second)
    assert noise.std() == approx(1, abs=0.03) and abs((noise[1:] * noise[:-1]).mean()) < 0.04
