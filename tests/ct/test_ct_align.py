"""--align, --shifts FILE and --save-shifts, on closed-form scans whose views are displaced."""

import numpy as np
import pytest
from cone_beam_support import Cone
from ct_support import relative

CONE = Cone(views=72, rows=40, columns=64, pixel=2)
# So distant a source stands in for a parallel beam.
FAR = CONE.but(source_axis=2e5, source_detector=4e5, stop=180)
PARALLEL = {"angles": "0:180", "pixel": 1}
BODY = [(3, 2, 0, 15, 0.02), (-8, 5, 6, 6, 0.02), (11, -7, -6, 2.5, 0.15), (-5, -12, 3, 2.5, 0.15)]
JITTER = np.random.default_rng(3).normal(0, 1.5, (CONE.views, 2))


def displaced(cone, shifts, balls=BODY):
    vectors = cone.vectors()
    vectors[:, 3:6] -= shifts[:, :1] * vectors[:, 6:9] + shifts[:, 1:] * vectors[:, 9:]
    counts = np.random.default_rng(1).poisson(20000 * np.exp(-cone.project(balls, vectors)))
    return -np.log(counts / 20000)


def left_over(cone, summary, shifts):
    """In pixels, across and along the axis, without what moves the object or the axis."""
    error = np.array(summary["view-shifts"]) - shifts
    angles = np.radians(np.linspace(cone.start, cone.stop, cone.views, endpoint=False))
    motions = np.stack([np.cos(angles), np.sin(angles), 1 + 0 * angles], axis=1)
    across = error[:, 0] - motions @ np.linalg.lstsq(motions, error[:, 0], rcond=None)[0]
    return max(across.std(), error[:, 1].std())


@pytest.mark.parametrize(
    ("cone", "flags"),
    [
        (FAR, PARALLEL),
        (CONE, CONE.flags() | {"center": None}),
        (CONE.but(stop=210), CONE.but(stop=210).flags()),
    ],
    ids=["parallel", "cone", "short"],
)
def test_jitter_is_undone(reconstruct, device, cone, flags):
    result = reconstruct(displaced(cone, JITTER), align=True, size=8, device=device, **flags)
    assert left_over(cone, result.summary, JITTER) < 0.1
    assert result.warnings == ""


@pytest.mark.parametrize(("radius", "stop"), [(62, 180), (38, 120)], ids=["interior", "limited"])
def test_jitter_is_undone_in_incomplete_scans(reconstruct, device, radius, stop):
    random, cone = np.random.default_rng(5), FAR.but(views=120, columns=96, stop=stop)
    places = random.uniform(-1, 1, (14, 3)) * [0.65 * radius, 0.65 * radius, 18]
    balls = [(*it, random.uniform(2, 7), random.uniform(0.005, 0.04)) for it in places]
    shifts = random.normal(0, 1.5, (cone.views, 2))
    scan = displaced(cone, shifts, [(2, 1, 0, radius, 0.5 / radius), *balls])
    flags = PARALLEL | {"angles": f"0:{stop}", "size": 8, "device": device}
    assert left_over(cone, reconstruct(scan, align=True, **flags).summary, shifts) < 0.1


def test_fan_beam_moves_only_across(reconstruct):
    fan, shifts = CONE.but(rows=1), JITTER * [1, 0]
    flags = fan.flags() | {"geometry": "fan", "center_row": None}
    summary = reconstruct(displaced(fan, shifts), align=True, **flags).summary
    assert left_over(fan, summary, shifts) < 0.1


def test_drift_is_undone(reconstruct):
    time = np.linspace(-1, 1, CONE.views)
    shifts = np.stack([2 * time**2 + 1.5 * time, 2 * time], axis=1)
    summary = reconstruct(displaced(FAR, shifts), align=True, size=8, **PARALLEL).summary
    assert left_over(FAR, summary, shifts) < 0.1


def test_shifts_count_stored_pixels(reconstruct):
    fine = FAR.but(rows=80, columns=128, pixel=1)
    scan = displaced(fine, JITTER)[:, :, ::-1]
    flags = PARALLEL | {"flip_columns": True, "bin": 2, "size": 8, "skip_views": "5:6"}
    found = np.array(reconstruct(scan, align=True, **flags).summary["view-shifts"]) * [-1, 1]
    assert list(found[5]) == [0, 0]
    found[5] = JITTER[5] + (found - JITTER)[[4, 6]].mean(axis=0)
    assert left_over(fine, {"view-shifts": found}, JITTER) < 0.1


def test_saved_shifts_give_the_same_volume(reconstruct, tmp_path):
    scan = displaced(FAR, JITTER)
    aligned = reconstruct(scan, align=True, save_shifts="shifts.txt", **PARALLEL)
    assert (tmp_path / "shifts.txt").read_text().startswith("# Tomolith shifts, version 1\n")
    assert np.array_equal(reconstruct(scan, shifts="shifts.txt", **PARALLEL).image, aligned.image)


@pytest.mark.parametrize(
    "form", ["{:.3f} {:.3f}\n", "{:.3f},{:.3f}\r\n", "{:.3f};{:.3f}\n\n", None]
)
def test_given_shifts_restore_the_volume(reconstruct, save, tmp_path, form):
    name = "shifts.csv" if form else save(JITTER, "shifts.npy")
    if form:
        text = "".join(form.format(*shift) for shift in JITTER)
        (tmp_path / name).write_text(text.replace(".", ",") if ";" in form else text)
    steady = reconstruct(displaced(CONE, 0 * JITTER), CONE, filter="hann").image
    moved = displaced(CONE, JITTER)
    assert relative(reconstruct(moved, CONE, filter="hann", shifts=name).image, steady) < 0.06
    assert relative(reconstruct(moved, CONE, filter="hann").image, steady) > 0.3


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("rows,columns", "{2},{1}"),
        ("# view dy dx", "{0} {2} {1}"),
        ("Vertical shift (px);Horizontal shift (px)", "{2};{1}"),
        ("x,y", "{1},{2}"),
    ],
)
def test_a_header_says_which_shift_is_which(reconstruct, tmp_path, header, form):
    shifts = np.round(JITTER * 4) / 4
    lines = [header, *(form.format(view, *it) for view, it in enumerate(shifts))]
    (tmp_path / "given.csv").write_text("\n".join(lines))
    reconstruct(FAR.project(BODY), shifts="given.csv", save_shifts="saved.txt", size=8, **PARALLEL)
    assert np.array_equal(np.loadtxt(tmp_path / "saved.txt")[:, 1:], shifts)


def test_steady_scan_keeps_its_bits(reconstruct):
    scan = displaced(FAR, 0 * JITTER)
    aligned = reconstruct(scan, align=True, **PARALLEL)
    assert np.array_equal(aligned.image, reconstruct(scan, **PARALLEL).image)
    assert "moves no view" in aligned.notes


def test_measured_scans_keep_their_bits(reconstruct, measured):
    pin = measured("ct/dls-pin-tiff")
    fields = {"flats": pin / "flat_00001.tiff", "darks": pin / "dark_00001.tiff"}
    for path, flags in [
        (measured("ct/aps-tooth-dxchange") / "tooth.h5", {}),
        (pin / "tiffs", fields | {"angles": pin / "angles.txt", "slices": "70:71"}),
    ]:
        aligned = reconstruct(path, align=True, **flags)
        assert np.array_equal(aligned.image, reconstruct(path, **flags).image)


@pytest.mark.parametrize(
    ("text", "flags", "status", "words"),
    [
        ("0.5 1\n" * 5, {}, 1, "shifts for 5 views"),
        ("0.5\n" * 72, {}, 1, "a row of 2"),
        ("0.5 90\n" * 72, {}, 1, "must be in pixels"),
        ("# Tomolith shifts, version 2\n" + "0.5 1\n" * 72, {}, 1, "newer"),
        ("", {"shifts": "new.txt", "align": True}, 2, "--save-shifts"),
        ("0.5 1\n" * 72, {"save_shifts": "s.txt", "force": True}, 2, "s.txt"),
        ("", {"shifts": None, "align": True, "helix": 10}, 2, "one circle"),
        ("", {"shifts": None, "align": True, "memory": "5M"}, 1, "--memory"),
    ],
    ids=range(8),
)
def test_refusals(tomolith, save, tmp_path, text, flags, status, words):
    (tmp_path / "s.txt").write_text(text)
    flags = CONE.flags() | {"shifts": "s.txt", "output": "volume.npy"} | flags
    tomolith.refuses("ct", save(CONE.project(BODY)), status=status, saying=[words], **flags)
