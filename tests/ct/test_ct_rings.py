"""`ct --rings`, against the published method in SciPy, known objects and a measured scan."""

import numpy as np
import pytest
from ct_support import Scan, correlation, relative, within
from scipy import ndimage

SCAN = Scan(columns=360, pixel=1, views=160)
BODY = [(5, -3, 150, 0.004), (60, 40, 40, 0.001), (-70, -30, 30, -0.001)]
RODS = [(60, 30, 45, 0.004), (-65, 50, 30, 0.006), (-15, -80, 22, 0.008)]
FLAGS = {"values": "transmission", "precision": "exact"}


def transmission(discs, noise=0.01):
    clean = np.exp(-SCAN.project(discs))
    return clean * np.random.default_rng(0).normal(1, noise, clean.shape)


def striped(sinogram, *kinds):
    random, made = np.random.default_rng(1), sinogram.copy()
    if "small" in kinds:
        made *= random.normal(1, 0.02, SCAN.columns)
    if "large" in kinds:
        made[:, 100:115] *= 0.75
    if "unresponsive" in kinds:
        made[:, 250:252] = 0.8
    if "fluctuating" in kinds:
        made[:, 140] *= random.uniform(0.3, 1.7, SCAN.views)
    return made


def outliers(ratios, snr):
    ordered, steps = np.sort(ratios), np.arange(len(ratios))
    middle = slice(len(ratios) // 4, -(len(ratios) // 4) - 1)
    low, high = np.polyval(np.polyfit(steps[middle], ordered[middle], 1), steps[[0, -1]])
    reach = snr * (high - low)
    below = (ratios <= low - reach / 2) & (low - ordered[0] >= reach)
    above = (ratios > high + reach / 2) & (ordered[-1] - high >= reach)
    return ndimage.binary_dilation(below | above)


def published(sinogram, small, large, snr=3):
    """Algorithms 6, 5 and 3 of Vo, Atwood and Drakopoulos."""
    roughness = abs(sinogram - ndimage.uniform_filter1d(sinogram, 10, axis=0)).sum(0)
    dead = outliers(roughness / ndimage.median_filter(roughness, large), snr)
    dead[:2] = dead[-2:] = False
    sound = np.flatnonzero(~dead)
    mended = np.array([np.interp(range(len(view)), sound, view[sound]) for view in sinogram])
    order = mended.argsort(0, kind="stable")
    ranked = np.take_along_axis(mended, order, 0)
    usual, kept = ndimage.median_filter(ranked, (1, large)), slice(len(order) // 20, None)
    ratios = ranked[kept][: -kept.start].sum(0) / usual[kept][: -kept.start].sum(0)
    leveled = np.where(outliers(ratios, snr), usual, ranked / ratios)
    return np.take_along_axis(ndimage.median_filter(leveled, (1, small)), order.argsort(0), 0)


@pytest.mark.parametrize(("small", "large", "snr"), [(21, 51, 3), (7, 71, 2)])
def test_agrees_with_the_published_method(reconstruct, device, small, large, snr):
    sinogram = striped(transmission(BODY), "small", "large", "unresponsive", "fluctuating")
    flags = FLAGS | {"device": device}
    ours = reconstruct(
        sinogram, SCAN, rings=True, ring_width=f"{small},{large}", ring_snr=snr, **flags
    )
    theirs = reconstruct(published(sinogram, small, large, snr), SCAN, **flags)
    assert relative(ours.image, theirs.image) < 1e-3
    assert ours.summary["dead-stripes"] >= 2
    assert ours.summary["large-stripes"] >= 1


def test_each_kind_goes_and_a_clean_scan_stays(reconstruct, device):
    clean = transmission(BODY, noise=0.003)
    kinds = ["none", "small", "large", "unresponsive", "fluctuating"]
    rows = np.stack([striped(clean, kind) for kind in kinds], axis=1)
    before = reconstruct(rows, SCAN, device=device, **FLAGS).image
    after = reconstruct(rows, SCAN, device=device, rings=True, **FLAGS).image
    inside = within(before[0], SCAN.voxel, 140)
    misses = [[relative(it[inside], before[0][inside]) for it in one] for one in (before, after)]
    assert misses[1][0] < 0.05
    for kind, left_in, removed in list(zip(kinds, *misses, strict=True))[1:]:
        assert removed < left_in / 3, kind


def test_paths_of_dense_parts_are_not_taken_for_large_stripes(reconstruct, device):
    sinogram, flags = transmission(RODS, noise=0.003), FLAGS | {"device": device}
    rows = np.stack([sinogram, published(sinogram, 21, 51)], axis=1)
    truth, theirs = reconstruct(rows, SCAN, **flags).image
    ours = reconstruct(sinogram, SCAN, rings=True, ring_width="21,51", **flags).image
    assert relative(ours.squeeze(), truth) < relative(theirs, truth) / 2


def test_threads_change_no_bit(reconstruct):
    sinogram = striped(transmission(BODY), "small", "large", "unresponsive")
    one, many = (reconstruct(sinogram, SCAN, rings=True, threads=it, **FLAGS) for it in (1, 5))
    assert np.array_equal(one.image, many.image)


@pytest.mark.parametrize(
    ("name", "center"),
    [("sinogram_360_neutron_image.tif", 244.9), ("half_acquisition_cols215_502.tif", 29.9)],
)
def test_faulty_columns_of_the_neutron_scan(reconstruct, measured, device, name, center):
    folder = measured("ct/neutron-rods-360")
    flags = {"angle_step": 360 / 458, "center": center, "flats": 46904, "size": 352}
    reference = np.load(folder / "reference.npy")
    before = reconstruct(folder / name, device=device, **flags).image.squeeze()
    after = reconstruct(folder / name, device=device, rings=True, **flags).image.squeeze()
    assert correlation(after, reference) > 0.985
    for column in 314, 346:
        radius = column - 244.9
        arc = within(after, 1, radius + 3) & ~within(after, 1, radius - 3)
        assert relative(after[arc], reference[arc]) < relative(before[arc], reference[arc]) / 3
    for x, y in (-2.1, 106.5), (-74.8, -35.6), (-79.4, 56.5), (84.6, -27.8):
        rod = within(after, 1, 12, x, y)
        assert after[rod].mean() == pytest.approx(reference[rod].mean(), rel=0.04)
