"""Objects wider than the detector, an offset in the air, and signed line integrals."""

import numpy as np
import pytest
import tifffile
from ct_support import MU, Scan, counts_of, relative, within
from pytest import approx

HALF = Scan(columns=40, pixel=1.6, views=48)
FAN = Scan("flat", columns=40, pixel=3.2, views=60, stop=360, source_axis=200, source_detector=400)
OFFSET = HALF.but(columns=24, views=72, stop=360, offset=-8)
SCANS = pytest.mark.parametrize("scan", [HALF, FAN, OFFSET], ids=["half", "fan", "offset"])
SIGNED = [(-12, 0, 9, MU), (12, 4, 10, -MU)]


def level(result, scan, radius=12, x=0, y=0):
    return np.median(result.image[within(result.image, scan.voxel, radius, x, y)])


@SCANS
@pytest.mark.parametrize("radius", [42, 150])
def test_methods_agree_on_a_wide_object(reconstruct, device, scan, radius):
    integrals = scan.project([(0, 0, radius, MU / 4), (16, 5, 4, MU)])
    results = [reconstruct(integrals, scan, method=it, device=device) for it in ("fbp", "sart")]
    assert results[0].summary["object-width"] == results[1].summary["object-width"]
    for result in results:
        assert result.summary["object-width"] == approx(radius / 32, rel=0.03)
        assert level(result, scan) == approx(MU / 4, rel=0.06)
        assert result.warnings == ""


@pytest.mark.parametrize("method", ["sirt", "cgls", "mlem", "tv"])
def test_every_solver_keeps_the_level(reconstruct, device, method):
    integrals = HALF.project([(15, -10, 90, MU / 4), (16, 5, 4, -MU / 4)])
    result = reconstruct(integrals, HALF, method=method, iterations=20, device=device)
    assert level(result, HALF) == approx(MU / 4, rel=0.04)


def test_a_wide_ball_in_cone_beam(reconstruct, device):
    u, v = np.meshgrid((np.arange(32) - 15.5) * 4, (np.arange(8) - 3.5) * 4)
    miss = 300 * np.sin(np.arctan(np.hypot(u, v) / 600))
    integrals = np.tile(2 * 0.004 * np.sqrt(250**2 - miss**2), (40, 1, 1))
    flags = {"geometry": "cone", "source_axis": 300, "source_detector": 600, "pixel": 4}
    flags |= {"angles": "0:360", "center": 15.5, "method": "sart", "device": device}
    result = reconstruct(integrals, **flags)
    assert result.summary["object-width"] == approx(250 / 31.8, rel=0.02)
    assert np.median(result.image, axis=(1, 2)) == approx(0.004, rel=0.03)


def test_the_width_does_not_follow_noise_or_gains(reconstruct):
    scan, widths = Scan(columns=256, pixel=0.25, views=120), []
    integrals = np.repeat(scan.project([(0, 0, 70, 0.01), (5, 9, 4, 0.03)])[:, None], 3, axis=1)
    for seed in range(5):
        gains = 1 + 0.01 * np.random.default_rng(seed).standard_normal(integrals.shape[1:])
        counts = counts_of(integrals, 800 * gains, seed)
        widths.append(reconstruct(counts, scan, flats=800, size=8).summary["object-width"])
    assert widths == approx([70 / 32] * 5, rel=0.05)


def test_the_matrix_round_a_dense_grain_is_not_air(reconstruct):
    scan = Scan(views=30)
    result = reconstruct(scan.project([(3, 2, 120, MU / 2), (1, 0, 6, 3 * MU)]), scan)
    assert level(result, scan, 5, x=16) == approx(MU / 2, rel=0.05)


@pytest.mark.parametrize("method", ["fbp", "sart"])
@pytest.mark.parametrize("scan", [Scan(views=120), FAN.but(views=120)], ids=["half", "fan"])
def test_the_inside_of_a_wide_tube_is_air(reconstruct, scan, method):
    """Its rows rise toward the edge, so only the image shows how much lies outside the field."""
    tube = [(0, 0, 44, MU), (0, 0, 38, -MU), (9, 4, 8, MU)]
    result = reconstruct(scan.project(tube), scan, method=method, values="attenuation")
    assert level(result, scan, 6, -12, -6) == approx(0, abs=0.05 * MU)
    assert level(result, scan, 5, 9, 4) == approx(MU, rel=0.05)
    assert "--object-width" in result.notes


def test_the_inside_of_the_measured_cylinder(reconstruct, measured):
    counts = tifffile.imread(measured("ct/cylinder-fan") / "sinogram.tif")
    flags = {"geometry": "fan", "source_axis": 308.7, "source_detector": 457.7, "pixel": 0.370262}
    flags |= {"angles": "0:-360", "flats": 48000, "size": 160}
    whole, cropped = (reconstruct(it, **flags).image for it in (counts, counts[:, 77:-77]))
    inside = within(whole, 1, 80)
    assert cropped[inside].mean() == approx(whole[inside].mean(), rel=0.1)


@pytest.mark.parametrize("half", [140, 110, 80])
def test_the_inside_of_the_measured_disc(reconstruct, measured, half):
    """Its holes hide how the rows fall, but the acrylic between them is even."""
    lines = tifffile.imread(measured("ct/htc2022-fan-ta") / "sinogram.tif")[:720:2]
    flags = {"geometry": "fan", "source_axis": 410.66, "source_detector": 553.74, "pixel": 0.2}
    flags |= {"angles": "0:360", "size": half, "values": "attenuation"}
    whole, cropped = (reconstruct(it, **flags) for it in (lines, lines[:, 280 - half : 280 + half]))
    assert cropped.image.mean() == approx(whole.image.mean(), rel=0.07)
    assert cropped.warnings == ""


def test_the_infill_of_the_measured_cone_is_not_air(reconstruct, measured):
    counts = tifffile.imread(measured("ct/cylinder-cone") / "projections.tif")
    flags = {"geometry": "cone", "source_axis": 308.7, "source_detector": 457.7, "pixel": 1.110787}
    flags |= {"angles": "0:-360", "flats": 48000, "size": 36, "slice_count": 40}
    whole, cropped = (reconstruct(it, **flags) for it in (counts, counts[..., 27:91]))
    assert cropped.summary["air-level"] is None
    assert cropped.image.mean() == approx(whole.image.mean(), rel=0.2)


@pytest.mark.parametrize(("distance", "radius"), [(24, 7), (38, 8)])
def test_the_level_between_large_holes(reconstruct, distance, radius):
    """They bend the rows at the detector's edge as another width would, or make them end level."""
    scan, places = Scan(views=120), distance * np.exp(2j * np.pi * np.arange(3) / 3)
    lines = scan.project([(0, 0, 65, MU), *((at.real, at.imag, radius, -MU) for at in places)])
    assert level(reconstruct(lines, scan), scan, 8) == approx(MU, rel=0.07)


def test_a_rod_outside_the_field_widens_the_grid(reconstruct):
    result = reconstruct(HALF.project([(0, 0, 20, MU), (40, 0, 5, 4 * MU)]), HALF, method="sart")
    assert result.summary["object-width"] > 1.2
    assert level(result, HALF) == approx(MU, rel=0.1)


def test_a_volume_that_cannot_hold_the_object(tomolith, save):
    flags = HALF.flags() | {"method": "sart", "support": "volume", "output": "v.npy"}
    source = save(HALF.project([(0, 0, 90, MU)]))
    tomolith.refuses("ct", source, status=1, saying=["--support"], **flags)


@SCANS
@pytest.mark.parametrize("offset", [-0.3, 0.6])
def test_an_offset_in_the_air(reconstruct, device, scan, offset):
    counts = counts_of(scan.project([(2, 1, 22, MU)]) + offset, 20000, seed=2)
    solved = reconstruct(counts, scan, flats=20000, method="sart", device=device)
    assert solved.summary["air-level"] == approx(offset, abs=0.005)
    assert (solved.summary["nonnegative"], solved.summary["object-width"]) == ("yes", 1)
    assert "--air-level" in solved.notes
    for result in solved, reconstruct(counts, scan, flats=20000, device=device):
        assert level(result, scan) == approx(MU, rel=0.02)


def test_a_high_level_is_not_taken_for_air_in_silence(reconstruct):
    assert "taken for air" in reconstruct(HALF.project([(2, 1, 10, MU)]) + 1.5, HALF).notes


def test_air_shows_in_some_views_only(reconstruct):
    result = reconstruct(HALF.project([(14, 0, 24, MU)]) + 0.4, HALF, method="sart")
    assert result.summary["air-level"] == approx(0.4, abs=0.01)
    assert level(result, HALF, x=10) == approx(MU, rel=0.03)


def test_the_air_is_taken_out_ahead_of_hardening(reconstruct, device):
    integrals = HALF.project([(0, 0, 22, MU)])
    flags = {"beam_hardening": "0.9,0.3,0.1", "object_width": 1, "device": device}
    given = reconstruct(integrals + 0.5, HALF, air_level=0.5, **flags)
    assert relative(given.image, reconstruct(integrals, HALF, **flags).image) < 2e-3


@pytest.mark.parametrize(("scan", "method"), [(FAN, "sirt"), (OFFSET, "sart"), (HALF, "tv")])
def test_signed_integrals_keep_their_sign(reconstruct, device, scan, method):
    integrals = scan.project(SIGNED) + 0.2
    integrals += np.random.default_rng(3).normal(0, 0.01, integrals.shape)
    result = reconstruct(integrals, scan, method=method, device=device)
    assert level(result, scan, 6, 12, 4) == approx(-MU, rel=0.06)
    assert "--nonnegative" in result.notes


def test_mlem_refuses_signed_integrals(tomolith, save, reconstruct):
    flags = HALF.flags() | {"method": "mlem", "output": "v.npy", "device": "cpu"}
    tomolith.refuses("ct", save(HALF.project(SIGNED)), status=1, saying=["--method"], **flags)
    result = reconstruct(HALF.project(SIGNED), HALF, method="mlem", nonnegative="yes", iterations=2)
    assert result.image.min() >= 0


@pytest.mark.parametrize("photons", [60, 5000])
def test_noise_and_stripes_in_the_air_change_nothing(reconstruct, photons):
    gains = np.where(np.arange(HALF.columns) == 4, 1.3, 1)
    counts = counts_of(HALF.project([(5, 0, 12, MU)]), photons * gains, seed=4)
    result = reconstruct(counts, HALF, flats=photons, method="mlem", iterations=1)
    assert (result.summary["air-level"], result.summary["object-width"]) == (None, 1)
    assert result.warnings == ""


def test_the_measured_pin_under_its_bright_flat(reconstruct, measured):
    folder = measured("ct/dls-pin-tiff")
    fields = {"flats": folder / "flat_00001.tiff", "darks": folder / "dark_00001.tiff"}
    flags = {"angles": folder / "angles.txt", "slices": "100:101", "method": "sart"}
    result = reconstruct(folder / "tiffs", **fields, **flags)
    assert 0.35 < result.summary["air-level"] < 0.40
    image = result.image.squeeze()
    assert image[within(image, 1, 8, -11.5, -15.5)].mean() == approx(0.0117, rel=0.04)


@SCANS
@pytest.mark.parametrize("method", ["sart", "cgls"])
def test_solvers_follow_a_changing_beam(reconstruct, device, scan, method):
    integrals = scan.project([(0, 0, 22, MU / 2), (8, 5, 4, MU)])
    flicker = np.random.default_rng(0).normal(0, 0.02, scan.views)
    changes = (np.linspace(0, 0.2, scan.views) + flicker)[:, None]
    flags = {"method": method, "iterations": 6, "device": device}
    steady, made = (reconstruct(integrals + it, scan, **flags) for it in (0, changes))
    assert relative(made.image, steady.image) < 0.005
    assert "changing beam" in made.notes
    assert "changing beam" not in steady.notes


@pytest.mark.parametrize("flat", [6000, 4000])
def test_a_wide_object_that_is_brighter_than_the_flat(tomolith, save, reconstruct, flat):
    counts = counts_of(HALF.project([(0, 0, 45, 0.006), (9, 5, 4, 0.006)]), 10000, seed=1)
    flags = HALF.flags() | {"flats": flat}
    tomolith.refuses("ct", save(counts), output="no.npy", **flags, status=1, saying=["--air-level"])
    made = reconstruct(counts, HALF, flats=flat, air_level=np.log(flat / 10000))
    assert level(made, HALF, 6, -10) == approx(0.006, rel=0.06)
