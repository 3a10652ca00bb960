"""Angles, axes and leans that are missing or wrong are found from the data, or refused."""

import numpy as np
import pytest
from ct_support import (
    DISC,
    FLAT,
    PARALLEL,
    THREE,
    assert_discs,
    counts_of,
    every_fan,
    every_geometry,
    relative,
)
from pytest import approx
from scipy import ndimage

WIDE = [(3, 2, 50, 0.01), *THREE]
SMALL = [(x / 2.5, y / 2.5, radius / 2.5, mu) for x, y, radius, mu in THREE]
# These are mirror images of each other, so the ends of a half turn look alike.
PAIR = [(14, 8, 6, 0.03), (-14, 8, 6, 0.03), (0, -15, 8, 0.02)]
TWOFOLD = [(14, 8, 6, 0.03), (-14, -8, 6, 0.03)]
FOURFOLD = [*TWOFOLD, (-8, 14, 6, 0.03), (8, -14, 6, 0.03)]


@pytest.fixture
def find(tomolith, save):
    def run(array, scan, **flags):
        return tomolith.summary("center", save(array), **scan.flags() | {"center": None} | flags)

    return run


@pytest.fixture
def refuses(tomolith, save):
    def run(array, scan, flag, status=1, **flags):
        flags = scan.flags() | {"center": None, "device": "cpu", "output": "v.npy"} | flags
        tomolith.refuses("ct", save(array), **flags, status=status, saying=[flag])

    return run


def turned(scan, degrees, is_closed, views=150):
    return scan.but(offset=2.3, listed=np.linspace(0, degrees, views, endpoint=is_closed))


@pytest.mark.parametrize("stated", [None, "0:180", "0:360"])
@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(
    ("scan", "degrees"), [(PARALLEL, 180), (PARALLEL, 360), (FLAT, 360), (FLAT, -360)]
)
def test_range_follows_the_views(find, scan, degrees, is_closed, stated):
    scan = turned(scan, degrees, is_closed)
    found = find(counts_of(scan.project(THREE), 40000, seed=1), scan, angles=stated, flats=40000)
    assert found["angle-step"] == approx(scan.degrees[1])
    assert found["center"] == approx(scan.center, abs=0.25)
    assert found["warnings"] == []


@pytest.mark.parametrize(
    ("discs", "degrees"),
    [(PAIR, 180), (PAIR, 360), (TWOFOLD, 180), (TWOFOLD, 360), (FOURFOLD, 180), (WIDE, 360)],
)
def test_range_of_a_symmetric_or_wide_object(find, discs, degrees):
    scan = turned(PARALLEL, degrees, False)
    assert find(scan.project(discs), scan, angles=None)["angles"] == f"0:{degrees}"


@pytest.mark.parametrize(("columns", "stop"), [(40, 180), (128, 180), (128, 360)])
def test_range_of_a_head_that_is_nearly_symmetric(tomolith, columns, stop):
    flags = {"shape": f"60,5,{columns}", "angles": f"0:{stop}", "noise": True}
    tomolith.run("simulate", "ct", output="head.h5", **flags)
    for stated in ("0:180", "0:360"):
        assert tomolith.summary("center", "head.h5", angles=stated)["angles"] == f"0:{stop}"


def test_range_of_every_other_view_and_without_blank_ones(reconstruct):
    scan = turned(PARALLEL, 360, True, 241)
    counts = counts_of(scan.project(THREE), 40000, seed=2)
    counts[50:53] = 0
    result = reconstruct(counts, scan, angles=None, flats=40000, views="0:241:2", size=8)
    assert (result.summary["angle-step"], result.summary["angles-origin"]) == (approx(1.5), "found")


@pytest.mark.parametrize(("scan", "default"), [(PARALLEL, "0:180"), (FLAT, "0:360")])
def test_centered_cylinder_keeps_the_default(reconstruct, scan, default):
    made = reconstruct(scan.but(stop=230).project(DISC), scan, angles=None)
    assert (made.summary["angles"], made.summary["angles-origin"]) == (default, "assumed")
    assert_discs(made.image, 0.5, DISC)


@every_geometry
@pytest.mark.parametrize("stated", [None, "0:360"])
def test_range_that_is_no_turn_is_refused(refuses, scan, stated):
    scan = turned(scan, 320, False)
    refuses(scan.project(THREE), scan, "--angles", angles=stated, center=scan.center)


@pytest.mark.parametrize("center", [None, "given"])
@pytest.mark.parametrize(
    ("scan", "degrees", "stated"),
    [
        (PARALLEL, 150, None),
        (PARALLEL, 140, "0:180"),
        (PARALLEL, 200, None),
        (PARALLEL, 230, "0:180"),
        (PARALLEL, 290, "0:360"),
        (PARALLEL, 400, "0:360"),
        (FLAT, 150, "0:360"),
        (FLAT, 230, None),
        (FLAT, 290, "0:360"),
    ],
)
def test_other_ranges_are_refused(refuses, scan, degrees, stated, center):
    scan = turned(scan, degrees, False)
    counts = counts_of(scan.project(THREE), 40000, seed=5)
    refuses(counts, scan, "--angles", angles=stated, flats=40000, center=center and scan.center)


@pytest.mark.parametrize("degrees", [180, 360])
def test_a_stripe_and_a_drift_do_not_refute_the_range(find, degrees):
    scan = turned(PARALLEL, degrees, False)
    lines = scan.project([*DISC, THREE[2]])
    shifts = np.linspace(-0.4, 0.4, len(lines))
    lines = np.stack([ndimage.shift(*it, order=1) for it in zip(lines, shifts, strict=True)])
    lines[:, 40:46] += 0.1
    assert find(lines, scan, angles=f"0:{degrees}")["angles"] == f"0:{degrees}"


@pytest.mark.parametrize("scan", [PARALLEL, FLAT], ids=lambda it: it.beam)
def test_wide_object_on_an_offset_detector_needs_a_full_turn(refuses, reconstruct, scan):
    scan = scan.but(stop=230, offset=-42)
    refuses(scan.project(DISC), scan, "--method sart", center=scan.center)
    assert "no full turn" in reconstruct(scan.project(DISC), scan, method="fbp").warnings


def test_range_in_radians(reconstruct, refuses):
    sinogram = FLAT.project(THREE)
    result = reconstruct(sinogram, FLAT, angles="0:6.28")
    assert relative(result.image, reconstruct(sinogram, FLAT).image) == 0
    assert ("radians" in result.notes, result.warnings) == (True, "")
    refuses(sinogram, FLAT, "--angles 0:229.18", status=2, angles="0:4")


@every_geometry
@pytest.mark.parametrize("stop", [110, 168])
def test_axis_of_a_limited_angle(find, refuses, scan, stop):
    scan = scan.but(stop=stop, views=140, offset=-3.4)
    counts = counts_of(scan.project(THREE), 20000, seed=3)
    assert find(counts, scan, flats=26000)["center"] == approx(scan.center, abs=0.25)
    if stop == 110:
        refuses(scan.project(WIDE), scan, "--center")


@every_fan
def test_sense_of_a_limited_angle(find, scan):
    found = find(scan.but(stop=-140).project(THREE), scan.but(stop=140))
    assert found["angles"] == "0:-140"


def test_sense_of_a_noisy_fan_shows_in_means_of_views(find):
    scan = FLAT.but(source_axis=400, source_detector=800, views=720)
    counts = counts_of(scan.but(stop=-360).project([*DISC, *THREE]), 300, seed=6)
    assert find(counts, scan, flats=300)["angles"] == "0:-360"


def test_the_far_wall_of_a_tube_is_not_the_axis(find):
    scan = PARALLEL.but(stop=360, offset=-48.3)
    tube = [(1, 1, 38, 0.02), (1, 1, 32, -0.016), (20, 5, 1.5, 0.02)]
    found = find(counts_of(scan.project(tube), 5000, seed=7), scan, flats=5000)
    assert (found["center"], found["warnings"]) == (approx(scan.center, abs=0.25), [])


def test_source_distances_without_a_pixel_size(find, refuses):
    found = find(FLAT.project(THREE), FLAT, pixel=None)
    assert ("roughly confirm" in " ".join(found["notes"]), found["warnings"]) == (True, [])
    refuses(FLAT.but(pixel=0.4).project(SMALL), FLAT, "--pixel", pixel=None)
    assert "no --pixel" in find(FLAT.project(DISC), FLAT, pixel=None)["warnings"][0]


def test_an_end_view_that_does_not_show_is_said_to_be_a_guess(find):
    scan = turned(PARALLEL, 180, True, 181)
    found = find(scan.project(THREE[:1]), scan, angles=None)
    assert found["angle-step"] == approx(1)
    assert "a step before, give --angles 0:180" in " ".join(found["notes"])


def test_noisy_rows_are_averaged(find):
    scan = PARALLEL.but(offset=-6.2)
    rows = np.repeat(scan.project([(*it[:3], it[3] / 2) for it in WIDE])[:, None], 100, 1)
    found = find(counts_of(rows, 60, seed=4), scan, flats=60, lean=0)
    assert found["center"] == approx(scan.center, abs=0.5)
    assert "were averaged" in " ".join(found["notes"])


def rolled(scan, lean, rows=61):
    shifts = np.tan(np.radians(lean)) * (np.arange(rows) - (rows - 1) / 2)
    return np.stack([scan.but(offset=scan.offset + it).project(THREE) for it in shifts], 1)


@pytest.mark.parametrize("scan", [PARALLEL, FLAT.but(views=180)], ids=lambda it: it.beam)
def test_rolled_camera(find, reconstruct, scan):
    scan = scan.but(offset=1.7)
    rows = rolled(scan, -2)
    for flags in ({}, {"lean": -2}, {"lean": "auto", "center": scan.center}):
        found = find(rows, scan, **flags)
        assert (found["center"], found["lean"]) == approx((scan.center, -2), abs=0.1)
    assert find(rows, scan, row=0)["center"] == approx(scan.center + 1.05, abs=0.1)
    result = reconstruct(rows, scan, center=None, slices="5:6")
    assert_discs(result.image.squeeze(), 0.5, THREE)
    assert result.warnings == ""


def test_lean_that_does_not_matter_is_left(find):
    assert find(rolled(PARALLEL, 0.2), PARALLEL)["lean-origin"] == "assumed"


def test_parallel_scan_a_degree_short_gets_no_warning(reconstruct):
    scan = PARALLEL.but(listed=np.r_[0:179:0.2])
    result = reconstruct(scan.project(THREE), scan, center=None)
    assert_discs(result.image, 0.5, THREE)
    assert result.warnings == ""


@pytest.mark.parametrize("fading", [0, 0.05])
@pytest.mark.parametrize("stated", [150, -150])
@pytest.mark.parametrize("degrees", [150, -150])
def test_sense_of_a_fan_without_opposite_rays(find, degrees, stated, fading):
    scan = turned(FLAT, degrees, False)
    lines = scan.project([(2, 1, 26, 0.02), *THREE]) + np.linspace(0, fading, 150)[:, None]
    flags = {"angles": f"0:{stated}", "flats": 40000}
    found = find(counts_of(lines, 40000, seed=1), scan, **flags)
    assert found["angle-step"] == approx(scan.degrees[1])
    assert found["center"] == approx(scan.center, abs=0.25)


@pytest.mark.parametrize("stated", [140, -140])
def test_sense_of_a_fan_in_spite_of_beam_hardening(find, stated):
    scan = turned(FLAT, 140, False)
    lines = scan.project([(2, 1, 26, 0.02), *THREE])
    hardened = -np.log((np.exp(-1.35 * lines) + np.exp(-0.65 * lines)) / 2)
    found = find(counts_of(hardened, 40000, seed=1), scan, angles=f"0:{stated}", flats=40000)
    assert found["angle-step"] == approx(scan.degrees[1])


@pytest.mark.parametrize("stated", [None, "0:360"])
@pytest.mark.parametrize("scan", [PARALLEL, FLAT], ids=["parallel", "fan"])
def test_two_turns_are_not_taken_for_one(refuses, scan, stated):
    scan = turned(scan, 720, False, views=301)
    refuses(scan.project(THREE), scan, "--angles", angles=stated)


@pytest.mark.parametrize("stage", [0.003, 0.03], ids=["faint", "opaque"])
def test_a_wide_stage_does_not_hide_the_sample_above_it(find, stage):
    scan = turned(PARALLEL, 180, False)
    lines = np.zeros((150, 64, scan.columns))
    lines[:, -4:] = scan.project([(0, 0, 200, stage)])[:, None]
    for row in range(-5, 6):
        lines[:, 20 + row] = scan.project([(5, 3, np.sqrt(36 - row**2) / 2, 0.04)])
    found = find(counts_of(lines, 20000, seed=1), scan, angles="0:180", flats=20000)
    assert found["center"] == approx(scan.center, abs=0.25)
    assert not found["lean"]
