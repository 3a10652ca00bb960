"""`ct --rings`, against the method in SciPy, known objects and a measured scan."""

import numpy as np
import pytest
import tifffile
from ct_support import Scan, correlation, relative, within
from scipy import ndimage

SCAN = Scan(columns=360, pixel=1, views=160)
BODY = [(5, -3, 150, 0.004), (60, 40, 40, 0.001), (-70, -30, 30, -0.001)]
RODS = [(60, 30, 45, 0.004), (-65, 50, 30, 0.006), (-15, -80, 22, 0.008)]
FLAGS = {"values": "transmission", "precision": "exact", "object_width": 1}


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
    """Gives a test for ratios that stand out among these."""
    ordered, steps = np.sort(ratios), np.arange(len(ratios))
    middle = slice(len(ratios) // 4, -(len(ratios) // 4) - 1)
    low, high = np.polyval(np.polyfit(steps[middle], ordered[middle], 1), steps[[0, -1]])
    reach = snr * (high - low)
    has_low, has_high = low - ordered[0] >= reach, ordered[-1] - high >= reach
    return lambda it: (it <= low - reach / 2) & has_low | (it > high + reach / 2) & has_high


def spare_humps(ratios, stands_out, ranked, usual, small):
    starts = len(ranked) * np.arange(16) // 16
    bands = np.add.reduceat(ranked, starts) / np.add.reduceat(usual, starts) - 1
    proven = np.clip(ratios - 1, 2 * bands.max(0).clip(max=0), 2 * bands.min(0).clip(min=0))
    steps = abs(np.diff(np.pad(ndimage.median_filter(ratios, 3), 1, "edge")))
    blamed = ratios.copy()
    for side in ratios > 1, ratios < 1:
        for (hump,) in ndimage.find_objects(ndimage.label(side)[0]):
            height = abs(ratios[hump] - 1)
            if (
                len(height) > small // 2
                and stands_out(ratios[hump]).any()
                and abs(proven[hump]).sum() < height.sum() / 2
                and steps[hump.start : hump.stop + 1].max() < height.max() / 2
            ):
                blamed[hump] = 1 + proven[hump]
    return blamed


def in_scipy(sinogram, small, large, snr=3, spares_humps=True):
    """The method of Vo, Atwood and Drakopoulos."""
    roughness = abs(sinogram - ndimage.uniform_filter1d(sinogram, 10, axis=0)).sum(0)
    ratios = roughness / ndimage.median_filter(roughness, large)
    dead = ndimage.binary_dilation(outliers(ratios, snr)(ratios))
    dead[:2] = dead[-2:] = False
    sound = np.flatnonzero(~dead)
    mended = np.array([np.interp(range(len(view)), sound, view[sound]) for view in sinogram])
    order = mended.argsort(0, kind="stable")
    ranked = np.take_along_axis(mended, order, 0)
    usual = ndimage.median_filter(ranked, (1, large))
    kept = slice(len(order) // 20, -(len(order) // 20))
    ratios = ranked[kept].sum(0) / usual[kept].sum(0)
    stands_out = outliers(ratios, snr)
    if spares_humps:
        ratios = spare_humps(ratios, stands_out, ranked[kept], usual[kept], small)
    leveled = np.where(ndimage.binary_dilation(stands_out(ratios)), usual, ranked / ratios)
    return np.take_along_axis(ndimage.median_filter(leveled, (1, small)), order.argsort(0), 0)


@pytest.mark.parametrize(
    ("discs", "small", "large", "snr"), [(BODY, 21, 51, 3), (BODY, 7, 71, 2), (RODS, 21, 61, 3)]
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
    rows = np.stack([sinogram, in_scipy(sinogram, 21, 51, spares_humps=False)], axis=1)
    truth, theirs = reconstruct(rows, SCAN, **flags).image
    ours = reconstruct(sinogram, SCAN, rings=True, ring_width="21,51", **flags).image
    assert relative(ours.squeeze(), truth) < relative(theirs, truth) / 2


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
