"""`ct --method mbir`, the weights of counts, and solving in overlapping slabs."""

import numpy as np
import pytest
from ct_support import MU, THREE, Scan, counts_of, relative, within
from pytest import approx

SMALL = Scan(columns=48, pixel=1.4, views=48)
CONE = {"geometry": "cone", "source_axis": 80, "source_detector": 160, "pixel": 2}
ORBITS = {
    "circle": {"shape": "36,48,32", "angles": "0:360"},
    "helix": {"shape": "144,10,32", "angles": "0:1440", "helix": 10, "slice_count": 40},
}


def noisy(discs, rows, photons=300):
    return counts_of(np.repeat(SMALL.project(discs)[:, None], rows, 1), photons, seed=1)


def phantom(scan, discs):
    """Line integrals and the slice, each as means over whole pixels."""
    fine = scan.but(columns=4 * scan.columns, pixel=scan.pixel / 4)
    grid = np.empty((fine.columns, fine.columns))
    image = sum(mu * within(grid, fine.voxel, radius, x, y) for x, y, radius, mu in discs)
    passed = np.exp(-fine.project(discs)).reshape(scan.views, -1, 4).mean(2)
    return -np.log(passed), image.reshape(scan.columns, 4, -1, 4).mean((1, 3))


@pytest.mark.parametrize("method", ["tv", "mbir"])
def test_a_body_of_water_has_no_rim(reconstruct, device, method):
    scan = Scan("flat", 128, 4.8, 500, 1000, stop=360)
    rays, truth = phantom(scan, [(0, 0, 120, 0.02), (0, -50, 15, 0.02), (40, 20, 12, 0.001)])
    counts = counts_of(rays, 6e4, seed=1)
    image = reconstruct(counts, scan, method=method, flats=6e4, device=device).image
    hounsfield = 5e4 * image - 1000
    assert hounsfield[~within(image, scan.voxel, 110)].max() < 70
    assert 5e4 * np.sqrt(np.mean((image - truth) ** 2)) < 13
    assert hounsfield[within(image, scan.voxel, 8, 40, 20)].mean() == approx(50, abs=20)


def test_tv_keeps_a_faint_insert_sharp_beside_a_pin(reconstruct, device):
    scan = Scan(columns=96, views=120)
    rays, truth = phantom(scan, [(0, 0, 17, 0.02), (-5, 0, 2, 1), (5, 3, 3, 0.004)])
    counts = counts_of(rays, 5e4, seed=1)
    image = reconstruct(counts, scan, method="tv", flats=5e4, device=device).image
    inner, edge, outer = (within(image, scan.voxel, it, 5, 3) for it in (2.5, 3.5, 4.5))
    assert image[inner].mean() - image[outer & ~edge].mean() > 0.0027
    assert relative(image, truth) < 0.1


def test_a_mask_keeps_its_views(reconstruct, save):
    counts = noisy(THREE, 4, 5000)
    counts[10:20, :, 12:32], mask = 30, np.ones(counts.shape, np.uint8)
    mask[10:20, :, 12:32] = 0
    flags = {"flats": 5000, "method": "sirt", "iterations": 2}
    assert reconstruct(counts, SMALL, **flags).summary["skipped-views"] == 10
    masked = reconstruct(counts, SMALL, weights=save(mask, "mask.npy"), **flags)
    assert not masked.summary.get("skipped-views")


def test_sharpness_trades_noise(reconstruct, device):
    counts = noisy([(0, 0, 24, MU)], 1)
    flags = {"flats": 300, "device": device, "bad_pixels": "none"}
    runs = [reconstruct(counts, SMALL, method="mbir", sharpness=it, **flags) for it in (-1, 0, 2)]
    inside = within(runs[0].image[0], SMALL.voxel, 17)
    smooth, usual, sharp = (it.image[0][inside].std() for it in runs)
    assert smooth < usual < sharp < reconstruct(counts, SMALL, **flags).image[0][inside].std()
    assert runs[1].image[0][inside].mean() == approx(MU, rel=0.05)
    summary = runs[1].summary
    assert (summary["weighting"], summary["across-slices"]) == ("counts", "yes")
    assert runs[2].summary["tv-weight"] == approx(summary["tv-weight"] / 4)
    given = {key: summary[key.replace("_", "-")] for key in ("tv_weight", "huber_threshold")}
    again = reconstruct(counts, SMALL, method="mbir", **given, **flags)
    assert relative(again.image, runs[1].image) < 1e-5


def test_counts_behind_a_dense_rod_are_trusted_less(reconstruct, device):
    body = [(0, 0, 26, MU), (8, 0, 4, 0.6)]
    flags = {"flats": 2000, "method": "tv", "device": device, "air_level": 0}
    counts = counts_of(SMALL.project(body), 2000, seed=1)
    weighted, equal = (reconstruct(counts, SMALL, weighting=it, **flags).image for it in
                       ("counts", "equal"))  # fmt: skip
    tissue = within(equal, SMALL.voxel, 22) & ~within(equal, SMALL.voxel, 16)
    assert np.abs(weighted - MU)[tissue].mean() < 0.8 * np.abs(equal - MU)[tissue].mean()


@pytest.mark.parametrize(
    "flags",
    [
        {"method": "sirt", "views": "1::2", "flip_columns": True, "bin": "2,1"},
        {"method": "cgls", "layout": "sinograms", "skip_views": "3,7", "precision": "exact"},
        {"method": "mbir", "slice_spacing": 2.8, "slab": 2},
    ],
)
def test_masked_samples_have_no_effect(reconstruct, save, device, flags):
    scan = SMALL.but(columns=49, views=96)
    rays = np.repeat(scan.project(THREE)[:, None], 8, 1)
    mask = (np.random.default_rng(1).random(rays.shape) > 0.03).astype(np.uint8)
    if "layout" in flags:
        rays, mask = rays.swapaxes(0, 1), mask.swapaxes(0, 1)
    flags = {"skip_views": "none", "bad_pixels": "none", "air_level": 0, "object_width": 1} | flags
    flags |= {"values": "attenuation", "iterations": 10, "device": device}
    plain = reconstruct(rays, scan, **flags).image
    flags["weights"] = save(mask, "mask.npy")
    clean, spoiled = (reconstruct(rays + it * (1 - mask), scan, **flags).image for it in (0, 0.5))
    assert relative(spoiled, clean) < 1e-5
    assert relative(clean, plain) < 0.1


@pytest.mark.parametrize(
    "flags",
    [
        {"shifts": 1.3},
        {"shifts": 1.3, "flip_columns": True, "bin": 2, "skip_views": "3,7", "slab": 3},
        {"lean": 4, "layout": "sinograms"},
        {"lean": -4, "shifts": 1.3, "flip_columns": True, "slab": 5},
    ],
)
def test_masks_follow_shifted_and_turned_views(reconstruct, save, flags):
    scan, random = SMALL.but(columns=49), np.random.default_rng(1)
    rays = np.repeat(scan.project(THREE)[:, None], 16, 1)
    mask = (random.random(rays.shape) > 0.002).astype(np.uint8)
    if "layout" in flags:
        rays, mask = rays.swapaxes(0, 1), mask.swapaxes(0, 1)
    if "shifts" in flags:
        flags = flags | {"shifts": save(random.normal(0, 1.3, (scan.views, 2)), "shifts.npy")}
    flags = {"skip_views": "none", "bad_pixels": "none", "air_level": 0, "object_width": 1} | flags
    flags |= {"values": "attenuation", "method": "sirt", "iterations": 5}
    plain = reconstruct(rays, scan, **flags).image
    flags["weights"] = save(mask, "mask.npy")
    clean, spoiled = (reconstruct(rays + it * (1 - mask), scan, **flags).image for it in (0, 0.5))
    assert relative(spoiled, clean) < 1e-5
    assert relative(clean, plain) < 0.1


def test_weights_move_with_whole_shifts(reconstruct, save):
    """Moving the samples and weights by hand gives the same, so the mask does not grow."""
    random, rays = np.random.default_rng(2), SMALL.project(THREE)
    weights = random.uniform(0.5, 2, rays.shape) * (random.random(rays.shape) > 0.1)
    weights[:, :4] = weights[:, -4:] = 0
    shifts = random.integers(-2, 3, SMALL.views)
    flags = {"method": "sirt", "iterations": 5, "values": "attenuation", "object_width": 1}
    flags |= {"bad_pixels": "none", "air_level": 0}
    steady = reconstruct(rays, SMALL, weights=save(weights, "weights.npy"), **flags)
    rays, weights = (np.array(list(map(np.roll, it, shifts))) for it in (rays, weights))
    flags["shifts"] = save(np.outer(shifts, [1.0, 0]), "shifts.npy")
    moved = reconstruct(rays, SMALL, weights=save(weights, "weights.npy"), **flags)
    assert relative(moved.image, steady.image) < 1e-5


def test_one_image_of_weights_in_a_cone(tomolith, reconstruct, save, tmp_path):
    flags = CONE | {"angles": "0:360", "center": 15.5, "values": "attenuation"}
    tomolith.run("simulate", "ct", phantom="balls", output="cone.npy", **CONE, **ORBITS["circle"])
    rays, mask = np.load(tmp_path / "cone.npy"), np.ones((48, 32), np.float32)
    mask[20:30, 8:11] = 0
    flags |= {"method": "sart", "slab": 12, "bad_pixels": "none", "center_row": 23.5}
    flags["weights"] = save(mask, "mask.npy")
    clean, spoiled = (reconstruct(rays + it * (1 - mask), **flags).image for it in (0, 0.1))
    assert relative(spoiled, clean) < 1e-5
    for bad, saying in ((mask[1:], "one image"), (-mask, "0 or above"), (0 * mask, "all 0")):
        flags |= {"weights": save(bad, "mask.npy"), "output": "none.npy"}
        tomolith.refuses("ct", "cone.npy", status=1, saying=[saying], **flags)


@pytest.mark.parametrize("method", ["tv", "mbir"])
def test_across_slices(reconstruct, device, method):
    counts, flags = noisy(THREE, 36, 3000), {"flats": 3000, "method": method, "device": device}
    flags |= {"iterations": 12, "tolerance": 0}
    whole = reconstruct(counts, SMALL, across_slices="yes", **flags).image
    apart = reconstruct(counts, SMALL, across_slices="no", **flags).image
    assert whole.std(0).mean() < 0.7 * apart.std(0).mean()
    slabs = reconstruct(counts, SMALL, across_slices="yes", slab=12, **flags)
    assert slabs.summary["slabs"] == 3
    assert relative(slabs.image, whole) < 5e-3
    one = reconstruct(counts, SMALL, across_slices="yes", slices="20:21", **flags).image
    assert relative(one[0], whole[20]) < 5e-3


@pytest.mark.parametrize(
    ("orbit", "flags", "limit"),
    [
        ("circle", {"method": "sart"}, 0.003),
        ("circle", {"method": "sirt", "support": "volume", "iterations": 20}, 0.003),
        ("circle", {"method": "mbir", "tv_weight": 0.02, "huber_threshold": 1e-3}, 0.01),
        ("helix", {"method": "sirt", "iterations": 20, "rings": True}, 0.003),
        ("helix", {"method": "tv", "tv_weight": 0.05}, 0.02),
    ],
)
def test_a_cone_in_slabs_has_no_seam(tomolith, reconstruct, device, orbit, flags, limit):
    tomolith.run("simulate", "ct", phantom="balls", output="scan.h5", **CONE, **ORBITS[orbit])
    flags = flags | {"device": device, "center": 15.5, "slice_count": 40, "weighting": "equal"}
    whole, slabs = (reconstruct("scan.h5", **flags, **it) for it in ({}, {"slab": 14}))
    assert (whole.summary["slabs"], slabs.summary["slabs"]) == (1, 3)
    apart = np.sqrt(np.mean((slabs.image - whole.image) ** 2, (1, 2)))
    assert apart.max() < limit * np.sqrt(np.mean(whole.image**2))


def test_a_cone_that_does_not_fit_goes_in_slabs(tomolith, reconstruct):
    scan = {"geometry": "cone", "source_axis": 600, "source_detector": 900, "angles": "0:360"}
    tomolith.run("simulate", "ct", shape="8,200,128", phantom="balls", output="scan.h5", **scan)
    flags = {"method": "sirt", "iterations": 2, "center": 63.5, "output_type": "u16"}
    whole, slabs = (reconstruct("scan.h5", **flags, **it) for it in ({}, {"memory": "60M"}))
    assert slabs.summary["slabs"] > 1
    assert "overlapping slabs" in slabs.notes
    values = [it.image * it.summary["value-slope"] + it.summary["value-intercept"] for it in
              (slabs, whole)]  # fmt: skip
    assert relative(*values) < 1e-3


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"sharpness": 1}, "--sharpness"),
        ({"weighting": "counts"}, "--weighting"),
        ({"weights": "scan.npy"}, "--weights"),
        ({"method": "mbir", "sharpness": 1, "tv_weight": 1}, "--sharpness with --tv-weight"),
        ({"method": "mbir", "sharpness": 50}, "sharpness"),
        ({"method": "tv", "huber_threshold": 1}, "--huber-threshold"),
        ({"method": "tv", "air_weight": 2}, "--weighting counts"),
        ({"method": "sart", "across_slices": "yes"}, "--across-slices"),
    ],
)
def test_flags_that_do_not_fit(tomolith, save, flags, saying):
    flags = SMALL.flags() | flags | {"output": "volume.npy"}
    tomolith.refuses("ct", save(SMALL.project(THREE)), status=2, saying=[saying], **flags)
