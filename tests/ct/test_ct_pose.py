"""The central row, the detector's turns and the slant of laminography, found from the views."""

import numpy as np
import pytest
import tifffile
from cone_beam_support import Cone, distances, places
from flaw_sweep import judge
from pytest import approx

CONE = Cone(views=64, rows=96, columns=96, pixel=1.3, source_axis=100, source_detector=200)
BEADS = [(15, 4, 11, 1.4, 0.2), (-9, 14, -12, 1.2, 0.2), (-13, -10, 5, 1.5, 0.2)]
BEADS += [(4, -16, -7, 1.3, 0.2), (10, 11, -3, 1.2, 0.2), (-16, 1, 13, 1.3, 0.2)]
BODY = [(2, 1, 0, 22, 0.015), *BEADS]
OPEN = {"center": None, "center_row": None, "lean": None}
OPEN |= {"detector_yaw": None, "detector_tilt": None}
AUTO = OPEN | {"center_row": "auto", "detector_yaw": "auto", "detector_tilt": "auto"}
SMALL = {"size": 8, "slice_count": 2, "method": "fbp"}
CYLINDER = {"geometry": "cone", "source_axis": 308.7, "source_detector": 457.7, "pixel": 1.110787}
CYLINDER |= {"angles": "0:-360", "flats": 48000}


def noisy(integrals, photons=20000):
    return -np.log(np.random.default_rng(1).poisson(photons * np.exp(-integrals)) / photons)


def true_row(cone):
    return cone.flags()["center_row"]


def peaks(result):
    where = places(result.image.shape, result.summary["voxel"], result.summary["volume-center"])
    return [result.image[distances(where, bead[:3]) < 3].max() for bead in BEADS]


@pytest.mark.parametrize(
    "cone",
    [
        CONE.but(row_offset=14, yaw=3, tilt=-3, lean=1, offset=2.3),
        CONE.but(row_offset=-10, yaw=-2, tilt=2, lean=-2, offset=-3, stop=220, views=80),
    ],
    ids=["full", "short"],
)
def test_whole_pose(reconstruct, cone):
    scan = noisy(cone.project(BODY))
    grid = {"size": 64, "slice_count": 48, "volume_center": "0,0,0"}
    result = reconstruct(scan, cone, **AUTO, **grid)
    found = result.summary
    assert found["center-row"] == approx(true_row(cone), abs=0.5)
    assert found["center-row"] == approx(true_row(cone), abs=4 * found["center-row-error"])
    assert found["detector-yaw"] == approx(cone.yaw, abs=4 * found["detector-yaw-error"])
    assert found["detector-yaw-error"] < 0.5
    assert found["lean"] == approx(cone.lean, abs=0.2)
    assert peaks(result) == approx(peaks(reconstruct(scan, cone, **grid)), rel=0.05)
    assert result.warnings == ""


@pytest.mark.parametrize(
    ("tilt", "stop", "hardening"), [(3, 360, 0), (-3, 220, 0.05), (0, 220, 0.05)]
)
def test_pure_tilt_is_told_from_beam_hardening(reconstruct, tilt, stop, hardening):
    fine = CONE.but(tilt=tilt, stop=stop, views=40, rows=192, columns=192, pixel=0.65)
    scan = fine.project([(12, 6, 8, 9, 0.04), (-13, 10, -9, 7, 0.05), (-3, -16, 4, 6, 0.06)])
    found = reconstruct(scan - hardening * scan**2, fine, detector_tilt="auto", **SMALL).summary
    assert found["detector-tilt"] == approx(tilt, abs=0.6)
    assert found["detector-tilt-error"] < 0.6


@pytest.mark.parametrize("seed", range(6))
def test_tall_object_in_a_narrow_cone_keeps_its_row(reconstruct, seed):
    """A cylinder says nothing of the row, and a few faint balls little."""
    random = np.random.default_rng(seed)
    cone = CONE.but(rows=[16, 32, 48][seed % 3], columns=64, pixel=2, stop=[360, 240][seed % 2])
    cone = cone.but(views=32, source_axis=150, source_detector=300)
    balls = [(*random.uniform(-6, 6, 3), random.uniform(2, 5), 0.005) for _ in range(2)]
    level = cone.but(rows=1).project([(1, -2, 0, 21, 0.02), (8, 5, 0, 4, 0.01)])
    across, down = np.arange(64) - 31.5, np.arange(cone.rows)[:, None] - true_row(cone)
    cylinders = level * np.sqrt(1 + down**2 / (across**2 + 150**2))
    scan = noisy(cylinders + cone.project(balls), 10**6)
    found = reconstruct(scan, cone, center_row="auto", **SMALL).summary
    assert found["center-row"] == approx(true_row(cone), abs=1)


@pytest.mark.parametrize("flags", [{}, {"center_row": "auto"}])
def test_rods_whose_values_are_a_little_off_keep_their_row(reconstruct, flags):
    """All rows are alike, though the slanted rays should be up to 1% longer."""
    level = CONE.but(rows=1).project([(8, 3, 0, 12, 0.02), (-14, -6, 0, 4, 0.03)])
    scan = noisy(np.repeat(level, CONE.rows, axis=1), 10**7)
    found = reconstruct(scan, CONE, **{"center_row": None} | flags, **SMALL).summary
    assert found["center-row"] == true_row(CONE)


def test_a_trial_axis_beyond_the_detector_does_not_stop_the_job(tomolith, tmp_path):
    verdict, _, line = judge(tomolith.command()[0], tmp_path, 110046, device="cpu")
    assert verdict != "wrong" and "off the detector" not in line


def test_planes_that_a_pose_gains_do_not_move_the_row(tomolith, tmp_path):
    assert judge(tomolith.command()[0], tmp_path, 95474, device="cpu")[0] == "right"


@pytest.mark.parametrize(
    ("changes", "flags"),
    [({}, {}), ({"detector": "curved"}, {}), ({}, {"bin": 2}), ({"stop": -220}, {})],
)
def test_wrong_row_is_mended_by_default(reconstruct, changes, flags):
    cone = CONE.but(row_offset=9, **changes)
    result = reconstruct(noisy(cone.project(BODY)), cone, **OPEN, **flags, size=8)
    assert result.summary["center-row"] == approx(true_row(cone), abs=1)
    assert result.summary["volume-center"][2] == approx(9 * cone.voxel, abs=2 * cone.voxel)
    assert "central row" in result.notes
    assert result.warnings == ""


def test_short_scan_keeps_its_lean_when_the_row_moves(reconstruct):
    cone = CONE.but(views=120, pixel=1.115, stop=213.6, offset=1.4, row_offset=10)
    cone = cone.but(lean=-0.97, yaw=-0.9, tilt=0.6)
    beads = [(8.8, -2.3, -1.8, 1.3), (13.6, 8.3, -11.4, 1.3), (3.8, 7.5, 2.2, 1.4)]
    beads += [(5.6, 15, -3.9, 1.4), (7.8, 0, -8.7, 1.4), (7.5, 12.3, 12.8, 1)]
    scan = cone.project([(0.3, -0.8, 0, 17, 0.025), *((*it, 0.22) for it in beads)])
    found = reconstruct(noisy(scan, 10**5), cone, **OPEN, **SMALL).summary
    assert (found["center-row"], found["lean"]) == approx((true_row(cone), -1), abs=0.2)


def test_given_row_is_kept_with_a_warning(reconstruct):
    result = reconstruct(CONE.but(row_offset=9).project(BODY), CONE, **SMALL)
    assert result.summary["center-row"] == true_row(CONE)
    assert "--center-row auto" in result.warnings


def test_calibrated_scan_keeps_its_bits(reconstruct):
    scan, flags = noisy(CONE.project(BODY)), SMALL | {"size": 32}
    result = reconstruct(scan, CONE, **AUTO | {"center": CONE.center}, **flags)
    assert np.array_equal(result.image, reconstruct(scan, CONE, **flags).image)


@pytest.mark.parametrize("flags", [OPEN, AUTO], ids=["default", "auto"])
def test_drift_does_not_pass_for_a_wrong_row(reconstruct, flags):
    cone = CONE.but(stop=220)
    vectors = cone.vectors()
    vectors[:, 3:6] += np.linspace(-1.5, 1.5, cone.views)[:, None] * vectors[:, 9:]
    found = reconstruct(noisy(cone.project(BODY, vectors)), cone, **flags, **SMALL).summary
    assert found["center-row"] == true_row(cone)


def test_ball_on_the_axis_fixes_nothing(reconstruct):
    scan = noisy(CONE.but(row_offset=8).project([(0, 0, 0, 15, 0.02)]))
    result = reconstruct(scan, CONE, **AUTO, **SMALL)
    assert result.summary["center-row"] == true_row(CONE)
    assert "does not fix the central row" in result.notes


@pytest.mark.parametrize(("slant", "flag"), [(30, 30), (38, "auto"), (-55, "auto")])
def test_laminography(reconstruct, slant, flag):
    cone = CONE.but(slant=slant, offset=5.3)
    plate = [(x, y, z / 4, radius, mu) for x, y, z, radius, mu in BEADS]
    found = reconstruct(
        noisy(cone.project(plate)), cone, **OPEN, laminography=flag, **SMALL
    ).summary
    assert found["center"] == approx(cone.center, abs=0.1)
    assert found["laminography"] == approx(slant, abs=0.2)


@pytest.mark.parametrize(("first", "end"), [(20, 116), (12, 116), (0, 104)])
@pytest.mark.parametrize(("start", "stop"), [(0, 180), (0, 105), (40, 145), (75, 180)])
def test_cropped_measured_cone_is_mended(reconstruct, measured, first, end, start, stop):
    counts = tifffile.imread(measured("ct/cylinder-cone") / "projections.tif")
    flags = CYLINDER | {"angles": f"{-2 * start}:{-2 * stop}"}
    found = reconstruct(counts[start:stop, first:end], **flags, **SMALL).summary
    assert found["center-row"] == approx(57.5 - first, abs=1.5)


def test_measured_cone_is_left_alone(reconstruct, measured):
    path = measured("ct/cylinder-cone") / "projections.tif"
    flags = CYLINDER | {"slices": "23:24"}
    plain, asked = reconstruct(path, **flags), reconstruct(path, **flags, **AUTO)
    assert plain.summary["center-row"] == 57.5
    assert np.array_equal(plain.image, asked.image)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ({"center_row": "auto"}, 2, "needs a cone beam"),
        (CONE.flags() | {"center_row": "auto", "helix": 10}, 2, "no helix"),
        (CONE.flags() | {"detector_yaw": "auto", "detector": "curved"}, 2, "flat detector"),
        (CONE.flags() | {"laminography": "auto"}, 1, "give --laminography DEG"),
        (CONE.flags() | {"center_row": "middle"}, 2, "ROW|auto"),
    ],
)
def test_refusals(tomolith, save, flags, status, words):
    scan = save(np.zeros((16, 32, 96)))
    tomolith.refuses("ct", scan, output="volume.npy", status=status, saying=[words], **flags)
