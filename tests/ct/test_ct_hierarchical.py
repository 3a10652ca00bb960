"""`ct --method hierarchical`: closed forms, agreement with FBP, the default, and refusals."""

import numpy as np
import pytest
from cone_beam_support import BALLS, CONE, assert_balls, distances, places
from ct_support import CURVED, DISC, FLAT, MU, PARALLEL, THREE, assert_discs, relative, within
from pytest import approx

# Four blocks of 64 voxels, from four times as many views as are merged into.
WIDE = CONE.but(
    views=1200, rows=44, columns=128, pixel=1, row_offset=70, source_axis=130, source_detector=260
)
HIGH = {"slice_count": 24, "volume_center": "0,0,35"}


@pytest.mark.parametrize(
    "scan",
    [
        CONE.but(views=400),
        CONE.but(views=200, start=250, stop=40, offset=1.3),
        CONE.but(views=400, columns=44, offset=-11.6),
        CONE.but(views=300, stop=720, detector="curved"),
        CONE.but(views=300, lean=2, tilt=3, yaw=-2, row_offset=2.2),
    ],
    ids=["full", "short-backward", "offset-detector", "curved-two-turns", "turned"],
)
def test_values_and_places_in_a_cone(reconstruct, device, scan):
    result = reconstruct(scan.project(BALLS), scan, method="hierarchical", device=device)
    assert result.summary["kernel"].startswith(f"{device}-merged")
    assert_balls(result, BALLS)


@pytest.mark.parametrize(
    "scan",
    [
        FLAT,
        CURVED.but(stop=230),
        FLAT.but(listed=np.sort(np.random.default_rng(3).uniform(0, 360, 900))),
    ],
    ids=["flat", "curved-short", "uneven"],
)
def test_values_and_places_in_a_fan(reconstruct, device, scan):
    result = reconstruct(scan.project(THREE), scan, method="hierarchical", device=device)
    assert_discs(result.image, 0.5, THREE)


def both_methods(reconstruct, projections, device):
    flags = HIGH | {"device": device, "values": "attenuation", "object_width": 1, "air_level": 0}
    return [
        reconstruct(projections, WIDE, method=it, **flags).image for it in ("fbp", "hierarchical")
    ]


def test_fine_detail_far_from_the_mid_plane(reconstruct, device):
    turns = np.linspace(0, 6, 7)
    beads = [(25 * np.cos(t), 25 * np.sin(t), 34 + t / 3, 0.8 + t / 6, MU) for t in turns]
    direct, merged = both_methods(reconstruct, WIDE.project(beads), device)
    where = places(direct.shape, 0.5, (0, 0, 35))
    truth = sum(mu * (distances(where, at) <= radius) for *at, radius, mu in beads)
    assert relative(direct, truth) < 0.5
    assert relative(merged, truth) == approx(relative(direct, truth), rel=0.05)


def test_noise_is_that_of_fbp_in_every_plane(reconstruct, device):
    noise = np.random.default_rng(0).normal(0, 0.01, (WIDE.views, WIDE.rows, WIDE.columns))
    body = WIDE.project([(0, 0, 35, 28, MU)])
    noisy, clean = (both_methods(reconstruct, it, device) for it in (body + noise, body))
    direct, merged = np.subtract(noisy, clean)[:, :, 20:-20, 20:-20]
    assert merged.std() == approx(direct.std(), rel=0.05)
    for plane in ((0, 1), (0, 2), (1, 2)):
        assert merged.std(axis=plane) == approx(direct.std(axis=plane), rel=0.1)
    inside = np.array(clean)[:, :, 30:-30, 30:-30]
    assert np.std(inside[1] - inside[0]) < 0.003 * MU
    for axis in (1, 2):  # the faces of the blocks lie in the middle
        steps = np.diff(inside[1], axis=axis).std(axis=(0, 3 - axis))
        assert steps[33] < 1.5 * np.median(steps[28:39])


def test_same_bits_for_any_threads_and_slabs(reconstruct):
    scan = CONE.but(views=160, rows=200, columns=40, source_axis=120, source_detector=240)
    noise = np.random.default_rng(1).uniform(0, 0.2, (scan.views, scan.rows, scan.columns))
    projections = scan.project([(0, 0, z, 15, MU) for z in range(-80, 81, 40)]) + noise
    flags = {"method": "hierarchical", "object_width": 1, "air_level": 0}
    whole = reconstruct(projections, scan, threads=1, **flags).image
    assert np.array_equal(reconstruct(projections, scan, threads=3, slab=23, **flags).image, whole)
    part = reconstruct(projections, scan, slices="61:66", **flags).image
    assert np.array_equal(part, whole[61:66])


@pytest.mark.parametrize(
    ("changes", "flags", "method"),
    [
        ({}, {}, "hierarchical"),
        ({}, {"geometry": "cone"}, "hierarchical"),
        ({"columns": 1023}, {}, "fbp"),
        ({"views": 500}, {}, "fbp"),
        ({}, {"precision": "exact"}, "fbp"),
        ({"listed": np.arange(1200) * 137.508}, {}, "fbp"),
    ],
)
def test_the_default_for_wide_beams(reconstruct, device, changes, flags, method):
    scan = FLAT.but(columns=1024, pixel=1 / 8, views=1200).but(**changes)
    projections = np.repeat(scan.project(DISC)[:, None], 4, axis=1)
    result = reconstruct(projections, scan, device=device, size=300, **flags)
    assert result.summary["method"] == method
    assert result.image[1][within(result.image[1], scan.voxel, 9)].mean() == approx(MU, rel=0.01)


@pytest.mark.parametrize(
    ("scan", "flags", "saying"),
    [
        (PARALLEL, {}, "needs a cone or fan beam"),
        (FLAT.but(listed=np.arange(360) * 137.508), {}, "not in the order of their angles"),
        (FLAT, {"size": 280}, "too near the source"),
    ],
)
def test_refusals(tomolith, save, tmp_path, scan, flags, saying):
    flags = scan.flags() | flags | {"method": "hierarchical", "output": "volume.npy"}
    if scan.listed is not None:
        np.savetxt(tmp_path / "angles.txt", scan.listed)
        flags["angles"] = "angles.txt"
    tomolith.refuses(
        "ct", save(scan.project(DISC)), status=2 if scan is PARALLEL else 1, saying=saying, **flags
    )
