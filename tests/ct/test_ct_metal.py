"""--metal."""

import numpy as np
import pytest
from cone_beam_support import CONE, distances, places
from ct_support import CURVED, FLAT, PARALLEL, within
from pytest import approx
from scipy import ndimage
from spectrum_support import BONE, STEEL, WATER, polychromatic

BODY = [
    ((0, 0, 100), WATER),
    ((0, -55, 16), BONE / 2 - WATER),
    ((-55, 45, 10), BONE / 2 - WATER),
    ((45, 50, 18), -0.8 * WATER),
]
RODS = [((-38, -10, 7), STEEL - WATER), ((40, -14, 7), STEEL - WATER)]
FAN = {"pixel": 4, "source_axis": 500, "source_detector": 1000}
SCANS = [PARALLEL.but(pixel=2), FLAT.but(**FAN), CURVED.but(**FAN)]

TALL = CONE.but(views=120, rows=48)
HEAD = [((0, 0, 0, 21), WATER), ((2, -11, 6, 4), BONE / 2 - WATER)]
BEADS = [((-9, 2, 7, 2.5), STEEL - WATER), ((9, 0, 6, 2.5), STEEL - WATER)]


def measure(scan, parts, photons=None):
    """Each pixel counts the photons of four rays, so the edges of the rods do not alias."""
    fine = scan.but(columns=4 * scan.columns, pixel=scan.pixel / 4)
    passed = np.exp(-polychromatic(fine.project, parts, photons and photons / 4))
    return -np.log(passed.reshape(scan.views, -1, 4).mean(axis=2))


def tissue_of(image, voxel):
    near = [within(image, voxel, radius + 5, x, y) for (x, y, radius), _ in RODS]
    return within(image, voxel, 95) & ~np.any(near, axis=0)


def error(image, truth, where):
    return np.sqrt(np.mean((image - truth)[where] ** 2))


@pytest.mark.parametrize("scan", SCANS, ids=lambda it: it.beam)
def test_two_steel_rods(reconstruct, scan, device):
    truth = reconstruct(measure(scan, BODY), scan).image
    integrals = measure(scan, BODY + RODS, photons=1e6)
    plain = reconstruct(integrals, scan, device=device).image
    result = reconstruct(integrals, scan, metal=True, device=device)
    tissue = tissue_of(truth, scan.voxel)
    assert error(result.image, truth, tissue) < error(plain, truth, tissue) / 5
    for (x, y, radius), _ in RODS:
        rod = within(plain, scan.voxel, radius - 1, x, y)
        assert result.image[rod] == approx(plain[rod], rel=0.01)
    assert result.summary["origins"]["metal-threshold"] == "found"
    assert result.warnings == ""


def test_a_wide_detector_is_modeled_in_bins_and_metal_outside_the_volume_counts(reconstruct):
    scan = PARALLEL.but(columns=1100, pixel=0.22, views=240)
    flags = {"size": 40, "voxel": 1, "volume_center": "0,-12", "method": "fbp"}
    truth = reconstruct(polychromatic(scan.project, BODY[:1]), scan, **flags).image
    integrals = polychromatic(scan.project, BODY[:1] + RODS)
    plain, mended = (reconstruct(integrals, scan, metal=it, **flags).image for it in (None, True))
    assert error(mended, truth, ...) < error(plain, truth, ...) / 10


@pytest.fixture(scope="module")
def beads():
    return polychromatic(TALL.project, HEAD), polychromatic(TALL.project, HEAD + BEADS)


def assert_head_is_mended(plain, mended, truth):
    where = places(truth.image.shape, 1, truth.summary["volume-center"])
    tissue = distances(where, (0, 0, 0)) < 19
    for (*center, radius), _ in BEADS:
        tissue &= distances(where, center) > radius + 2
        inside = distances(where, center) < radius - 1
        assert mended.image[inside] == approx(plain.image[inside], rel=0.01)
    errors = [error(it.image, truth.image, tissue) for it in (mended, plain)]
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize("flags", [{}, {"method": "sart", "iterations": 2, "slab": 24}])
def test_cone_beam(reconstruct, beads, device, flags):
    truth, plain = (reconstruct(it, TALL, device=device, **flags) for it in beads)
    mended = reconstruct(beads[1], TALL, metal=True, device=device, **flags)
    assert_head_is_mended(plain, mended, truth)


def test_helix(reconstruct, device):
    scan = CONE.but(views=480, rows=12, stop=2160)
    vectors = scan.vectors()
    vectors[:, [2, 5]] += 10 * (np.arange(480)[:, None] - 239.5) / 80
    flags = {"helix": 10, "device": device, "slab": 7}
    clean, marred = (
        polychromatic(lambda it: scan.project(it, vectors), parts) for parts in (HEAD, HEAD + BEADS)
    )
    truth, plain = (reconstruct(it, scan, **flags) for it in (clean, marred))
    assert_head_is_mended(plain, reconstruct(marred, scan, metal=True, **flags), truth)


def test_slabs_and_slices_change_nothing(reconstruct, beads, device):
    flags = {"metal": True, "device": device, "precision": "exact"}
    whole = reconstruct(beads[1], TALL, **flags)
    flags["kernel"] = whole.summary["kernel"]
    assert np.array_equal(reconstruct(beads[1], TALL, slab=5, **flags).image, whole.image)
    some = reconstruct(beads[1], TALL, slices="16:18", threads=1, **flags)
    assert np.array_equal(some.image, whole.image[16:18])


def test_rows_of_a_parallel_beam_and_thick_slices(reconstruct):
    scan = SCANS[0]
    clean, marred = (measure(scan, parts) for parts in (BODY, BODY + RODS))
    integrals = np.stack([clean] * 30 + [marred] * 4 + [clean] * 2, axis=1)
    plain, one = reconstruct(integrals, scan).image, reconstruct(marred, scan, metal=True)
    flags = {"metal": True, "metal_threshold": one.summary["metal-threshold"], "slab": 8}
    mended = reconstruct(integrals, scan, **flags).image
    assert mended[:30] == approx(plain[:30], abs=1e-5)
    assert mended[[30, 31, 33]] == approx(np.stack([one.image] * 3), abs=3e-4)
    thick = reconstruct(integrals, scan, slice_spacing=4, **flags).image
    assert thick[16] == approx(mended[32], abs=1e-5)


@pytest.mark.parametrize(("rim", "core"), [(0.075, 0.055), (0.6, 0.12)], ids=["light", "cupped"])
def test_a_part_keeps_its_core(reconstruct, rim, core):
    scan = SCANS[0]
    integrals = scan.project([(0, 0, 100, 0.02), (30, 10, 14, rim), (30, 10, 9, core - rim)])
    result = reconstruct(integrals, scan, metal=True)
    assert "taken for metal" in result.notes
    part = within(result.image, scan.voxel, 12, 30, 10)
    assert result.image[part] == approx(reconstruct(integrals, scan).image[part], rel=0.01)


def test_measured_rods_stay_solid_and_gain_no_streaks(reconstruct, measured):
    source = measured("ct/neutron-rods-360") / "sinogram_360_neutron_image.tif"
    flags = {"flats": 46904, "angles": "0:360.786", "size": 352}
    plain, mended = (reconstruct(source, metal=it, **flags).image for it in (None, True))
    rod = within(plain, 1, 25, 173.4 - 175.5, 175.5 - 69)
    assert mended[rod].mean() == approx(plain[rod].mean(), rel=0.02)
    # The air around the cylinder should be 0.
    air = ~within(plain, 1, 160)
    before, after = (ndimage.gaussian_filter(it, 2)[air] for it in (plain, mended))
    assert after.std() < before.std()
    assert after.max() < 1.1 * before.max()


def test_metal_without_streaks_is_left_alone(reconstruct):
    """One energy draws no streaks, while the trace hides the fine detail beside the rod."""
    scan = SCANS[0]
    pins = [(26 * np.cos(it), 26 * np.sin(it), 3, 0.03) for it in np.arange(0, 6, 0.7)]
    fine = scan.but(columns=4 * scan.columns, pixel=scan.pixel / 4)
    integrals = fine.project([(0, 0, 100, 0.02), (0, 0, 18, 0.1), *pins])
    integrals = integrals.reshape(scan.views, -1, 4).mean(axis=2)
    result = reconstruct(integrals, scan, metal=True)
    assert result.summary["metal-prior"] == "none"
    assert result.image == approx(reconstruct(integrals, scan).image, abs=1e-6)


def test_bone_is_no_metal(reconstruct):
    integrals = measure(SCANS[0], BODY)
    result = reconstruct(integrals, SCANS[0], metal=True)
    assert result.image == approx(reconstruct(integrals, SCANS[0]).image, abs=1e-6)
    assert "no metal shows" in result.notes


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"metal_threshold": 0.1}, "needs --metal"),
        ({"metal": True, "metal_threshold": 0.01}, "most of the object"),
        ({"metal": True, "angles": None, "vectors": "orbit.npy"}, "--metal looks at the scan"),
    ],
)
def test_refusals(tomolith, save, beads, flags, saying):
    orbit = TALL.vectors()
    orbit[:, [2, 5]] += 5 * np.sin(np.arange(TALL.views) / 10)[:, None]
    save(orbit, "orbit.npy")
    flags = ({} if "vectors" in flags else TALL.flags()) | flags
    tomolith.refuses("ct", save(beads[1]), output="v.npy", status=2, saying=[saying], **flags)
