"""Gated scans and others with several gaps: the values stay right."""

import numpy as np
import pytest
import tifffile
from cone_beam_support import CONE
from ct_support import CURVED, DISC, FLAT, MU, PARALLEL, THREE, every_fan, relative, within
from pytest import approx
from scipy import ndimage

TURN = np.arange(0, 360, 0.5)


def gated(period):
    """The first half of each period of so many degrees."""
    return TURN[(TURN + 3) % period < period / 2]


@pytest.mark.parametrize("period", [12, 30])
@pytest.mark.parametrize("offset", [0, -40.3], ids=["centered", "offset"])
@pytest.mark.parametrize("scan", [PARALLEL, FLAT, CURVED], ids=lambda it: it.beam)
def test_a_gated_turn(reconstruct, scan, offset, period):
    scan = scan.but(listed=gated(period), offset=offset)
    image = reconstruct(scan.project([*DISC, THREE[2]]), scan).image
    assert image.shape[0] == (209 if offset else 128)
    for x, y in [(0, 0), (13, 8)]:
        assert image[within(image, 0.5, 4, x, y)].mean() == approx(MU, rel=0.05)


def test_a_gated_cone_with_an_offset_detector(reconstruct, device):
    scan, kept = CONE.but(views=240, rows=12, offset=19.4), np.arange(240) % 20 < 12
    lines = scan.project([(2, 0, 0, 30, MU)])[kept]
    volume = reconstruct(lines, scan, angles=np.arange(0, 360, 1.5)[kept], device=device).image
    assert volume[6][within(volume, 1, 8)].mean() == approx(MU, rel=0.05)


@every_fan
@pytest.mark.parametrize(
    ("gaps", "limit"),
    [
        ([(20, 26), (90, 98)], 0.02),
        ([(20, 26), (200, 206)], 0.04),
        ([(100, 105), (225, 360)], 0.08),
    ],
    ids=["apart", "facing", "short-scan"],
)
def test_a_few_gaps_cost_little(reconstruct, scan, gaps, limit):
    hidden = np.any([(start <= TURN) & (stop > TURN) for start, stop in gaps], axis=0)
    scans = [scan.but(listed=degrees) for degrees in (TURN[~hidden], TURN)]
    image, whole = (reconstruct(it.project([*DISC, *THREE]), it).image for it in scans)
    field = within(image, 0.5, 24)
    assert relative(image[field], whole[field]) < limit
    assert image[field].mean() == approx(whole[field].mean(), rel=0.003)


@pytest.mark.parametrize("flags", [{}, {"skip_views": "3"}, {"views": "1::2"}, {"lean": 0.01}])
@pytest.mark.parametrize("sense", [1, -1])
def test_a_gated_tube_has_few_streaks(reconstruct, sense, flags):
    tube = [(1, 0.5, 24, MU), (1, 0.5, 20, -MU), THREE[2]]
    scans = [FLAT.but(listed=sense * it, offset=-40.3) for it in (gated(30), TURN)]
    image, whole = (reconstruct(it.project(tube), it, **flags).image for it in scans)
    hollow = within(image, 0.5, 18)
    error = ndimage.gaussian_filter(image - whole, 2)
    assert np.std(error[hollow]) < 0.06 * MU


@pytest.mark.parametrize("columns", [slice(150, None), slice(0, 205)])
def test_gating_keeps_the_level_of_the_measured_cylinder(reconstruct, measured, columns):
    counts = tifffile.imread(measured("ct/cylinder-fan") / "sinogram.tif")[:, columns]
    flags = {"geometry": "fan", "source_axis": 308.7, "source_detector": 457.7, "pixel": 0.370262}
    flags |= {"flats": 48000, "size": 160}
    whole, gated = (
        reconstruct(counts[kept], angles=-kept.astype(float), **flags).image
        for kept in (np.arange(360), np.flatnonzero(np.arange(360) % 20 < 10))
    )
    inside = within(whole, 1, 80)
    assert gated[inside].mean() == approx(whole[inside].mean(), rel=0.02)
