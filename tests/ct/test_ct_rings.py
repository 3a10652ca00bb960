"""`ct --rings`, against the method in SciPy, known objects and measured scans."""

import numpy as np
import pytest
import tifffile
from ct_support import Scan, correlation, relative, within
from scipy import ndimage

SCAN = Scan(columns=360, pixel=1, views=160)
BODY = [(5, -3, 150, 0.004), (60, 40, 40, 0.001), (-70, -30, 30, -0.001)]
RODS = [(60, 30, 45, 0.004), (-65, 50, 30, 0.006), (-15, -80, 22, 0.008)]
WIRE = [(8, 16, 9, 0.15), (20, 0, 60, 0.015)]
# Ring removal itself is to find the unresponsive columns.
FLAGS = {"values": "transmission", "precision": "exact", "object_width": 1, "bad_pixels": "none"}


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
    """Marks the ratios that stand out."""
    ordered, steps = np.sort(ratios), np.arange(len(ratios))
    middle = slice(len(ratios) // 4, -(len(ratios) // 4) - 1)
    low, high = np.polyval(np.polyfit(steps[middle], ordered[middle], 1), steps[[0, -1]])
    reach = snr * (high - low)
    has_low, has_high = low - ordered[0] >= reach, ordered[-1] - high >= reach
    return (ratios <= low - reach / 2) & has_low | (ratios > high + reach / 2) & has_high


def runs(mask):
    return [run for (run,) in ndimage.find_objects(ndimage.label(mask)[0])]


def with_sharp_edges(marked, ratios):
    padded, kept = np.pad(ratios, 1, "edge"), marked.copy()
    steps = abs(np.diff(padded))
    for run in runs(marked):
        edges, width = slice(run.start, run.stop + 1), run.stop - run.start
        sharp = (steps >= np.minimum(padded[1:], padded[:-1]))[edges]
        sharp |= (width <= 5) & (steps[edges] >= abs(ratios[run] - 1).max() / 2)
        kept[run] = sharp[: width // 2 + 1].any() and sharp[-(width // 2 + 1) :].any()
    return kept


def traces(steady, spread, jitter, large):
    """Gives the humps that moving parts make, each with its highest column."""
    usual = ndimage.median_filter(spread, 5)
    level = [slice(it, it + 1) for it in np.flatnonzero(steady == 1)]
    for hump in runs(steady > 1) + runs(steady < 1) + level:
        rise = (np.sign(steady[hump.start] - 1) * (steady - 1)).clip(0)
        height, peak = rise[hump].max(), hump.start + rise[hump].argmax()
        steps = np.diff(np.pad(rise, 1, "edge"))[hump.start : hump.stop + 1]
        lesser, greater = sorted([steps.max(), -steps.min()])
        is_near, is_restless = abs(peak - SCAN.center) < large, usual[peak] > 8 * jitter[peak]
        motion = (0.2 if is_restless else 0.5) if is_near else 2.2
        moves = height > 3 * jitter[peak] and spread[hump].sum() > motion * rise[hump].sum()
        smooth = greater < 0.8 * height and lesser < 0.55 * height
        if (is_restless and usual[peak] > (1 if is_near else 3) * height) or (moves and smooth):
            yield hump, peak


def spare_humps(ratios, ranked, usual, small, large):
    """Gives the columns of the object's humps, the ratios that are the detector's, and the factor
    by which the small-stripe filter may change each column."""
    starts = len(ranked) * np.arange(16) // 16
    bands = np.add.reduceat(ranked, starts) / np.add.reduceat(usual, starts)
    mildest = np.clip(ratios, bands.max(0).clip(max=1), bands.min(0).clip(min=1))
    steady, proven = ndimage.median_filter([ratios, mildest], (1, 5))
    steps = abs(np.diff(np.pad(steady, 1, "edge")))
    spared, blamed = np.zeros(len(ratios), bool), ratios.copy()
    for hump in runs(steady > 1) + runs(steady < 1):
        height, at_edge = abs(steady[hump] - 1), hump.start == 0 or hump.stop == len(ratios)
        smooth = steps[hump.start : hump.stop + 1].max() < height.max() / 2
        uneven = abs(proven[hump] - 1).sum() < height.sum() / 2
        uneven &= np.ptp(bands[:, hump], axis=0).sum() > 2.2 * height.clip(max=0.15).sum()
        if len(height) > small // 2 and smooth and (uneven or at_edge):
            spared[hump] = True
            blamed[hump] *= (1 if at_edge else proven[hump]) / steady[hump]
    margin = np.where(spared, 1.02, 1.05)
    jitter = ndimage.median_filter(abs(ndimage.convolve(ratios, [-0.5, 1, -0.5])), large)
    for hump, peak in traces(steady, np.ptp(bands, axis=0), jitter, large):
        spared[hump], blamed[hump] = True, ratios[hump] / steady[hump]
        margin[hump] = min(1 + jitter[peak], 1.02)
    return spared, blamed, margin


def in_scipy(sinogram, small, large, snr=3, spares=True):
    """The method of Vo, Atwood and Drakopoulos, with or without our rules that spare the object."""
    roughness = abs(sinogram - ndimage.uniform_filter1d(sinogram, 10, axis=0)).sum(0)
    ratios = roughness / ndimage.median_filter(roughness, large)
    dead = outliers(ratios, snr)
    dead = ndimage.binary_dilation(with_sharp_edges(dead, ratios) if spares else dead)
    dead[:2] = dead[-2:] = False
    sound = np.flatnonzero(~dead)
    mended = np.array([np.interp(range(len(view)), sound, view[sound]) for view in sinogram])
    order = mended.argsort(0, kind="stable")
    ranked = np.take_along_axis(mended, order, 0)
    usual = ndimage.median_filter(ranked, (1, large))
    kept = slice(len(order) // 20, -(len(order) // 20))
    ratios = ranked[kept].sum(0) / usual[kept].sum(0)
    faulty = outliers(ratios, snr)
    if spares:
        spared, ratios, margin = spare_humps(ratios, ranked[kept], usual[kept], small, large)
        faulty &= ~spared
    leveled = np.where(ndimage.binary_dilation(faulty), usual, ranked / ratios)
    medians = ndimage.median_filter(leveled, (1, small))
    if spares:
        offset = np.where(spared, 0, 0.01)
        least = np.minimum(leveled / margin, leveled - offset)
        medians = medians.clip(least, np.maximum(leveled * margin, leveled + offset))
    return np.take_along_axis(medians, order.argsort(0), 0)


@pytest.mark.parametrize(
    ("discs", "small", "large", "snr"),
    [(BODY, 21, 51, 3), (BODY, 7, 71, 2), (RODS, 21, 61, 3), (WIRE, 21, 51, 3)],
)
def test_agrees_with_the_method_in_scipy(reconstruct, device, discs, small, large, snr):
    kinds = ["large", "unresponsive", "fluctuating"] + ["small"] * (discs is BODY)
    sinogram = striped(transmission(discs), *kinds).astype(np.float32)
    flags = FLAGS | {"device": device}
    ours = reconstruct(
        sinogram, SCAN, rings=True, ring_width=f"{small},{large}", ring_snr=snr, **flags
    )
    theirs = reconstruct(in_scipy(sinogram.astype(float), small, large, snr), SCAN, **flags)
    assert relative(ours.image, theirs.image) < 1e-4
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
    rows = np.stack([sinogram, in_scipy(sinogram, 21, 51, spares=False)], axis=1)
    truth, theirs = reconstruct(rows, SCAN, **flags).image
    ours = reconstruct(sinogram, SCAN, rings=True, ring_width="21,51", **flags).image
    assert relative(ours.squeeze(), truth) < relative(theirs, truth) / 2


def test_an_object_that_nearly_fills_the_detector_keeps_its_rim(reconstruct, device):
    sinogram, flags = transmission([(2, 0, 168, 0.004)], noise=0.003), FLAGS | {"device": device}
    after = reconstruct(sinogram, SCAN, rings=True, **flags)
    assert after.summary["large-stripes"] == 0
    assert relative(after.image, reconstruct(sinogram, SCAN, **flags).image) < 0.05


def test_the_measured_pin_near_the_axis_is_spared(reconstruct, measured, device):
    """The published method changes these slices by 40 to 90%."""
    scan = measured("ct/dls-pin-nxtomo") / "pin_nxtomo.nxs"
    before, after = (
        reconstruct(scan, center=85.85, device=device, **flags).image
        for flags in ({}, {"rings": True})
    )
    assert max(map(relative, after, before)) < 0.1


def test_threads_change_no_bit(reconstruct):
    sinogram = striped(transmission(BODY), "small", "large", "unresponsive")
    one, many = (reconstruct(sinogram, SCAN, rings=True, threads=it, **FLAGS) for it in (1, 5))
    assert np.array_equal(one.image, many.image)


@pytest.mark.parametrize(
    ("name", "first"),
    [("sinogram_360_neutron_image.tif", 0), ("half_acquisition_cols215_502.tif", 215)],
)
def test_faulty_columns_of_the_neutron_scan(reconstruct, measured, device, name, first):
    folder = measured("ct/neutron-rods-360")
    flags = {"angle_step": 360 / 458, "center": 244.9 - first, "flats": 46904, "size": 352}
    flags |= {"device": device, "rings": True, "precision": "exact"}
    image = reconstruct(folder / name, **flags).image.squeeze()
    counts = tifffile.imread(folder / name).astype(float)
    for column in 314 - first, 346 - first:
        counts[:, column] = (counts[:, column - 1] + counts[:, column + 1]) / 2
    assert relative(image, reconstruct(counts, **flags).image.squeeze()) < 1e-3

    reference = np.load(folder / "reference.npy")
    assert correlation(image, reference) > 0.99
    for x, y in (-2.1, 106.5), (-74.8, -35.6), (-79.4, 56.5), (84.6, -27.8):
        rod = within(image, 1, 12, x, y)
        assert image[rod].mean() == pytest.approx(reference[rod].mean(), rel=0.03)
