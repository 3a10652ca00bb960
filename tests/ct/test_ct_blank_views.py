"""Views without beam are left out."""

import numpy as np
import pytest
from cone_beam_support import BALLS, Cone
from ct_support import FLAT, PARALLEL, counts_of, relative

DISCS = [(0, 0, 24, 0.02), (9, -6, 5, 0.03), (-11, 8, 3, -0.015)]
OPEN = 9000


@pytest.mark.parametrize("level", [0, 2, 500])
@pytest.mark.parametrize("layout", ["projections", "sinograms"])
@pytest.mark.parametrize("scan", [PARALLEL, FLAT], ids=lambda it: it.beam)
def test_a_shutter(reconstruct, device, scan, layout, level):
    counts = counts_of(scan.project(DISCS)[:, None].repeat(3, axis=1), OPEN, seed=2)
    blank = np.r_[0, 90:94, 131]
    counts[blank] = np.random.default_rng(0).poisson(level, counts[blank].shape)
    kept = scan.but(listed=np.delete(scan.degrees, blank))
    wanted = reconstruct(np.delete(counts, blank, 0), kept, flats=OPEN, device=device).image
    stored = counts.swapaxes(0, 1) if layout == "sinograms" else counts
    made = reconstruct(stored, scan, flats=OPEN, layout=layout, device=device)
    assert (made.summary["skip-views"], made.summary["skipped-views"]) == ("0:1,90:94,131:132", 6)
    assert relative(made.image, wanted) < 1e-3


def test_a_pillar_that_sweeps_across_a_cone(reconstruct):
    cone = Cone()
    integrals = cone.project(BALLS)
    integrals[38, :, :20] += 5
    integrals[39:44] += 5
    integrals[44, :, 30:] += 5
    flags = cone.flags() | {"center": "auto", "views": "1:"}
    summary = reconstruct(counts_of(integrals, OPEN, seed=1), **flags).summary
    assert summary["skip-views"] == "38:45"
    assert summary["center"] == pytest.approx(cone.center, abs=0.3)


@pytest.mark.parametrize(
    "pillars",
    [[(150, 20, 6, 2)], [(0, 150, 6, 2)], [(120, 0, 4, 2), (-120, 0, 4, 2)], [(160, 0, 40, 2)]],
    ids=["thin", "at the ends", "two", "thick"],
)
def test_pillars_that_cross_the_detector(reconstruct, pillars):
    shadows = PARALLEL.project(pillars)
    counts = counts_of(PARALLEL.project(DISCS) + shadows, OPEN, seed=1)
    clear = shadows.max(axis=1) == 0
    wanted = reconstruct(counts[clear], PARALLEL.but(listed=PARALLEL.degrees[clear]), flats=OPEN)
    made = reconstruct(counts, PARALLEL, flats=OPEN)
    assert made.summary["skipped-views"] == np.sum(~clear)
    assert relative(made.image, wanted.image) < 1e-3


@pytest.mark.parametrize("level", [0, 20, 200])
@pytest.mark.parametrize("columns", [np.s_[:20], np.s_[50:], np.s_[40:70]], ids=str)
def test_views_of_which_a_part_is_hidden(reconstruct, columns, level):
    counts = counts_of(PARALLEL.project(DISCS), OPEN, seed=1)
    counts[60:90, columns] = np.random.default_rng(0).poisson(level, counts[60:90, columns].shape)
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["skip-views"] == "60:90"


def test_frames_that_were_read_only_in_part(reconstruct):
    counts = counts_of(PARALLEL.project(DISCS)[:, None].repeat(4, axis=1), OPEN, seed=1)
    counts[50:54, 2:] = 0
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["skip-views"] == "50:54"


def test_a_pillar_beside_dense_metal(reconstruct):
    shadow = PARALLEL.project([(150, 20, 8, 2)])
    counts = counts_of(PARALLEL.project([*DISCS, (12, 3, 2, 3)]) + shadow, OPEN, seed=1)
    summary = reconstruct(counts, PARALLEL, flats=OPEN).summary
    assert summary["skipped-views"] == np.sum(shadow.max(axis=1) > 0)


@pytest.mark.parametrize("level", [OPEN, 65535])
def test_views_that_show_no_object(reconstruct, level):
    counts = counts_of(PARALLEL.project(DISCS), OPEN, seed=1)
    counts[:2] = counts[70:73] = level
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["skip-views"] == "0:2,70:73"


@pytest.mark.parametrize(
    ("scan", "discs"),
    [
        (PARALLEL, [DISCS[0], (100, 0, 4, 0.2)]),
        (FLAT.but(offset=-45), [(30, 0, 3, 4)]),
        (PARALLEL, [(x, 1, 2, 0.4) for x in range(-48, 49, 2)]),
        (PARALLEL.but(stop=360), [(22, y, 2, 0.2) for y in range(-14, 15, 2)]),
    ],
    ids=["clear pillar", "metal in an offset scan", "dense plate", "bar at the side"],
)
def test_what_passes_the_edge_and_is_measured_is_kept(reconstruct, scan, discs):
    counts = counts_of(scan.project(discs), OPEN, seed=1)
    assert reconstruct(counts, scan, flats=OPEN).summary["skip-views"] is None


def test_a_plate_seen_edge_on_is_kept(reconstruct):
    path = 1 / np.maximum(np.abs(np.cos(np.radians(PARALLEL.degrees))), 0.12)
    counts = counts_of(0.6 * path[:, None] + PARALLEL.project(DISCS[1:]), OPEN, seed=1)
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["skip-views"] is None


def test_given_views(reconstruct, tomolith):
    integrals = PARALLEL.project(DISCS)
    kept = PARALLEL.but(listed=np.delete(PARALLEL.degrees, [7, 20, 21]))
    wanted = reconstruct(np.delete(integrals, [7, 20, 21], 0), kept).image
    assert relative(reconstruct(integrals, PARALLEL, skip_views="7, 20:22").image, wanted) < 1e-5
    for text in ("7-9", "170:190", "9:9", "0:180"):
        flags = {"skip_views": text, "output": "v.npy"}
        tomolith.refuses("ct", "scan.npy", status=2, saying=["--skip-views"], **flags)


def test_drifting_flats_follow_their_views(reconstruct):
    drift = 1 - 0.2 * np.linspace(0, 1, 180)[:, None]
    counts = OPEN * drift * np.exp(-PARALLEL.project(DISCS))
    flags = {"flats": OPEN * drift[[0, -1]] * np.ones(128), "flat_mode": "interpolate"}
    wanted = reconstruct(PARALLEL.project(DISCS), PARALLEL, skip_views="10:18", object_width=1)
    counts[10:18] = 0
    made = reconstruct(counts, PARALLEL, object_width=1, **flags)
    assert made.summary["skip-views"] == "10:18"
    assert relative(made.image, wanted.image) < 2e-3


@pytest.mark.parametrize(
    ("where", "skipped"),
    [(np.s_[40:43, :, :70], "40:43"), (np.s_[90, :1], "90:91"), (np.s_[:2, :, 50:80], "0:2")],
    ids=["columns", "rows", "first views"],
)
def test_partly_saturated_frames(reconstruct, where, skipped):
    counts = counts_of(PARALLEL.project(DISCS)[:, None].repeat(3, axis=1), OPEN, seed=2)
    wanted = reconstruct(counts, PARALLEL, flats=OPEN, skip_views=skipped)
    counts[where] = 65535
    made = reconstruct(counts, PARALLEL, flats=OPEN)
    assert made.summary["skip-views"] == skipped
    assert relative(made.image, wanted.image) < 1e-3


def test_zingers_and_a_refilled_ring_are_no_glare(reconstruct):
    beam = np.where(np.arange(PARALLEL.views) < 70, OPEN, 1.5 * OPEN)[:, None]
    counts = counts_of(PARALLEL.project(DISCS) / 10, beam, seed=2)
    counts[[10, 50, 51, 120], [30, 64, 70, 90]] = 65535
    assert reconstruct(counts, PARALLEL, flats=OPEN).summary["skip-views"] is None


@pytest.mark.parametrize("command", ["info", "center"])
def test_the_summary_keeps_the_list_after_the_scan_is_closed(tomolith, save, command):
    counts = counts_of(PARALLEL.project(DISCS)[:, None].repeat(3, axis=1), OPEN, seed=2)
    counts[90:94] = 0
    summary = tomolith.summary(command, save(counts), flats=OPEN, angles="0:180")
    assert summary["skip-views"] == "90:94"
