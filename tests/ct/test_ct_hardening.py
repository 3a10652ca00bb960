"""--beam-hardening auto."""

import numpy as np
import pytest
from cone_beam_support import CONE, distances, places
from ct_support import DISC, FLAT, PARALLEL, THREE, counts_of, every_geometry, within
from pytest import approx
from spectrum_support import ALUMINUM, BONE, WATER, polychromatic, thin_value

HTC = {"geometry": "fan", "source_axis": 410.66, "source_detector": 553.74, "pixel": 0.2}
DRILLED = [((2, 1, 24), ALUMINUM), ((8, 5, 5), -ALUMINUM)]


def mean_at(image, *place):
    return image[within(image, 0.5, *place)].mean()


@every_geometry
def test_known_polynomial(reconstruct, scan, device):
    """p is what 1,0.2 turns into the true line integrals."""
    true = scan.project([(2, 1, 24, 0.06), (8, 5, 5, -0.06)])
    hardened = (np.sqrt(1 + 0.8 * true) - 1) / 0.4
    result = reconstruct(hardened, scan, beam_hardening="auto", device=device)
    assert result.summary["beam-hardening"][:2] == approx([1, 0.2], abs=0.02)
    assert result.summary["origins"]["beam-hardening"] == "found"
    assert mean_at(result.image, 3, -5, -5) == approx(0.06, rel=0.02)
    assert result.warnings == ""


@pytest.mark.parametrize("photons", [None, 20000])
def test_aluminum_comes_out_flat(reconstruct, photons):
    integrals = polychromatic(FLAT.project, DRILLED, photons)
    plain, auto = (reconstruct(integrals, FLAT, beam_hardening=it) for it in (None, "auto"))
    assert mean_at(plain.image, 1.5, -19, 1) > 1.1 * mean_at(plain.image, 3, -5, -5)
    assert mean_at(auto.image, 1.5, -19, 1) == approx(mean_at(auto.image, 3, -5, -5), rel=0.02)
    assert mean_at(auto.image, 3, -5, -5) == approx(thin_value(ALUMINUM), rel=0.12)
    typed = ",".join(map(str, auto.summary["beam-hardening"]))
    assert np.array_equal(reconstruct(integrals, FLAT, beam_hardening=typed).image, auto.image)


def test_cone_beam_with_any_slices(reconstruct, device):
    integrals = polychromatic(CONE.project, [((1, 2, 0, 18), ALUMINUM)])
    flags = {"beam_hardening": "auto", "device": device}
    whole = reconstruct(integrals, CONE, **flags)
    away = distances(places(whole.image.shape, 1), (1, 2, 0))[18:22]
    middle = whole.image[18:22]
    assert middle[(away > 13) & (away < 15)].mean() == approx(middle[away < 5].mean(), rel=0.015)
    part = reconstruct(integrals, CONE, slices="3:5", **flags)
    assert part.summary["beam-hardening"] == whole.summary["beam-hardening"]


def test_thin_rods_by_the_consistency_of_the_views(reconstruct):
    """No rod is wide enough to be flat, but a view along a line of them has too little mass."""
    true = PARALLEL.project([(x, 2, 1.2, 0.3) for x in (-12, -6, 0, 6)])
    result = reconstruct((np.sqrt(1 + 0.8 * true) - 1) / 0.4, PARALLEL, beam_hardening="auto")
    assert result.summary["beam-hardening"][1] == approx(0.2, abs=0.04)
    assert "inconsistent views" in result.notes


@pytest.mark.parametrize("photons", [None, 3000])
@pytest.mark.parametrize(
    "discs",
    [DISC, THREE, [(0, 0, 26, 0.05), (0, 0, 15, -0.002)], [(0, 0, 28, 0.02), *THREE]],
    ids=["disc", "three", "faint core", "inserts"],
)
def test_a_monochromatic_scan_is_left(reconstruct, discs, photons):
    integrals = FLAT.project(discs)
    if photons:
        integrals = -np.log(counts_of(integrals, photons, 1) / photons)
    result = reconstruct(integrals, FLAT, beam_hardening="auto")
    assert result.summary["beam-hardening"] == [1, 0]
    assert "no beam hardening is corrected" in result.notes


@pytest.mark.parametrize(
    "parts",
    [
        [((0, 0, 26), WATER), ((10, 5, 6), BONE - WATER), ((-10, -5, 6), BONE - WATER)],
        [((0, 0, 26), BONE), ((0, 0, 22), WATER - BONE)],
    ],
    ids=["two bones", "skull"],
)
def test_water_beside_bone_is_no_worse(reconstruct, parts):
    integrals = polychromatic(PARALLEL.project, parts)
    errors = []
    for terms in (None, "auto"):
        image = reconstruct(integrals, PARALLEL, beam_hardening=terms).image
        water = within(image, 0.5, 20) & ~within(image, 0.5, 8, 10, 5)
        water &= ~within(image, 0.5, 8, -10, -5)
        errors.append(np.sqrt(np.mean((image[water] / thin_value(WATER) - 1) ** 2)))
    assert errors[1] <= errors[0]


@pytest.mark.parametrize(
    ("scan", "radius", "saying"),
    [(PARALLEL, 45, "covers the detector's edge"), (PARALLEL.but(stop=120), 20, "limited")],
)
def test_an_incomplete_scan_is_refused(tomolith, save, scan, radius, saying):
    name = save(scan.project([(1, 2, radius, 0.02)]))
    flags = scan.flags() | {"output": "volume.npy", "beam_hardening": "auto"}
    tomolith.refuses("ct", name, status=1, saying=[saying, "--beam-hardening"], **flags)


def test_acrylic_disc(reconstruct, measured, device):
    flags = HTC | {"angle_step": 0.5, "size": 512, "device": device}
    source = measured("ct/htc2022-fan-ta") / "sinogram.tif"
    plain, auto = (reconstruct(source, beam_hardening=it, **flags).image for it in (None, "auto"))
    inside = within(plain, 1, 245) & (plain > 0.02)
    down, across = (
        it - (it[inside].min() + it[inside].max()) / 2 for it in np.indices(plain.shape)
    )
    radius = np.hypot(down, across)
    rim, middle = (radius > 225) & (radius < 231), (radius < 80) & inside
    middle &= np.all([np.roll(inside, step, axis) for step in (-5, 5) for axis in (0, 1)], axis=0)
    assert plain[rim].mean() > 1.3 * plain[middle].mean()
    assert auto[rim].mean() == approx(auto[middle].mean(), rel=0.05)
    assert auto[rim].mean() == approx(plain[rim].mean(), rel=0.05)
