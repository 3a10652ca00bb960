"""The start of each sweep over random scans, and the scans of it that are hardest to get right."""

import clean_scans
import clean_sweep
import flaw_sweep
import flawed_scans
import pytest

#: Nearly centered tubes and balls, and symmetric objects, whose rays match at another range too.
FALSE_OPPOSITES = [14, 362, 540, 594, 604, 633, 820, 1311, 3210, 6042, 10498]
#: The pixels' grid or the noise seems to put the last view elsewhere.
FALSE_GAPS = [40, 315, 376, 674, 833, 7185, 7367]
#: Symmetric objects whose seam seems broken, or that seem to make the other kind of turn.
FALSE_TURNS = [267, 309, 818, 1395, 3176, 3195, 7137, 10085, 10116, 10201, 10630]
#: Nearly round objects, whose rays match a little better in the wrong sense of rotation.
FALSE_SENSES = [178, 1842, 3225]
#: The views of a head nearly repeat after half a turn.
REPEATING = [427, 685, 9167, 9218]
#: Metal in transmission, a gap behind a pillar, a shaded interior scan, and two gated tubes.
HARD_PAIRS = [40007, 50047, 50061, 50161, 50175]
#: Beads and thick walls whose traces pass for stripes.
DWELLING = [1402, 1498, 50026, 50065, 95260, 95324]
#: At a low dose, an interior scan seems empty, the ends of a short scan seem to join, single
#: views of an offset cone match about the wrong column, and the air passes for the object.
NOISY = [70022, 70027, 94066, 95197]
#: Metal whose edges are sharper than the pixels, in a half turn.
SHARP = [80420, 80430, 80532, 80614]
#: A thin tube near the axis, whose moments show only the pixels' grid.
GRIDDED = [12098]


@pytest.mark.parametrize("seed", [*range(16), 20162, 30127, *HARD_PAIRS, *DWELLING, *NOISY, *SHARP])
def test_a_random_scan_is_right_or_refused(tomolith, tmp_path, device, seed):
    verdict, _, line = flaw_sweep.judge(tomolith.command()[0], tmp_path, seed, device=device)
    assert verdict != "wrong", line


@pytest.mark.parametrize(
    "seed",
    [
        *range(8),
        *FALSE_OPPOSITES,
        *FALSE_GAPS,
        *FALSE_TURNS,
        *FALSE_SENSES,
        *REPEATING,
        *GRIDDED,
    ],
)
def test_a_clean_scan_is_taken_as_it_is(tomolith, tmp_path, seed):
    verdict, _, line = clean_sweep.judge(tomolith.command()[0], tmp_path, seed, device="cpu")
    assert verdict != "wrong", line


@pytest.mark.parametrize("seed", [7146, 10497, 12029, 12113, 13092])
def test_a_nearly_centered_tube_or_ball_keeps_its_angles(tomolith, save, seed):
    """Its moments show the pixels' grid more than its motion."""
    scan = clean_scans.make_clean_scan(seed)
    found = tomolith.summary("center", save(scan.data), **scan.flags)
    assert found["angle-step"] == pytest.approx(scan.degrees[1] - scan.degrees[0])
    assert found["center"] == pytest.approx(scan.center, abs=clean_sweep.AXIS_COLUMNS)


@pytest.mark.parametrize("seed", [3, 16, 25])
def test_a_limited_angle_that_is_given_in_the_wrong_sense(tomolith, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(flawed_scans, "choose_flaws", lambda *_: {"limited", "reversed"})
    verdict, _, line = flaw_sweep.judge(tomolith.command()[0], tmp_path, seed, device="cpu")
    assert verdict == "right", line


@pytest.mark.parametrize("seed", [2, 44, 48, 49])
def test_a_limited_angle_that_is_given_as_a_half_turn(tomolith, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(flawed_scans, "choose_flaws", lambda *_: {"limited", "misstated"})
    verdict, _, line = flaw_sweep.judge(tomolith.command()[0], tmp_path, seed, device="cpu")
    assert verdict == "refused", line
    assert "--angles" in line
