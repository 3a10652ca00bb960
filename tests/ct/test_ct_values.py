"""Values and positions against closed forms, a float64 FBP and ASTRA; filters and padding."""

import numpy as np
import pytest
from ct_support import (
    CURVED,
    DISC,
    FLAT,
    MU,
    PARALLEL,
    THREE,
    assert_discs,
    centroid,
    coordinates,
    correlation,
    every_fan,
    every_geometry,
    plain_backprojection,
    plain_fbp,
    relative,
    within,
)
from pytest import approx

WINDOWS = {
    "ramp": np.ones_like,
    "shepp-logan": np.sinc,
    "cosine": lambda f: np.cos(np.pi * f),
    "hamming": lambda f: 0.54 + 0.46 * np.cos(2 * np.pi * f),
    "hann": lambda f: np.cos(np.pi * f) ** 2,
    "parzen": lambda f: np.where(f <= 0.25, 1 - 24 * f**2 + 48 * f**3, 2 * (1 - 2 * f) ** 3),
}


@every_geometry
def test_disc_is_flat_within_half_a_percent(reconstruct, device, scan):
    image = reconstruct(scan.project(DISC), scan, device=device).image
    assert image[within(image, 0.5, 19)] == approx(MU, rel=0.005)
    assert abs(image[within(image, 0.5, 29) & ~within(image, 0.5, 26)].mean()) < 0.005 * MU


@every_geometry
@pytest.mark.parametrize("sense", [1, -1])
def test_discs_lie_where_the_conventions_put_them(reconstruct, device, scan, sense):
    scan = scan.but(start=37, stop=37 + sense * scan.stop, offset=-2.3)
    result = reconstruct(scan.project(THREE), scan, center="auto", device=device)
    assert_discs(result.image, 0.5, THREE)
    assert result.warnings == ""


@every_geometry
def test_white_noise_matches_float64(reconstruct, device, scan):
    scan = scan.but(columns=77, offset=1.37, views=101)
    noise = np.random.default_rng(1).normal(size=(101, 77))
    image = reconstruct(noise, scan, object_width=1, precision="exact", device=device).image
    assert relative(image, plain_fbp(noise, scan)) < 1e-4


@pytest.mark.parametrize("name", WINDOWS)
def test_filter(reconstruct, name):
    noise = np.random.default_rng(2).normal(size=(180, 128))
    result = reconstruct(noise, PARALLEL, filter=name, object_width=1)
    assert result.summary["filter"] == name
    assert relative(result.image, plain_fbp(noise, PARALLEL, WINDOWS[name])) < 1e-3
    assert_discs(reconstruct(CURVED.project(THREE), CURVED, filter=name).image, 0.5, THREE)


def test_no_filter_is_plain_backprojection(reconstruct):
    sinogram = PARALLEL.project(THREE)
    image = reconstruct(sinogram, PARALLEL, filter="none").image
    assert relative(image, plain_backprojection(sinogram, PARALLEL)) < 1e-4


@pytest.mark.parametrize("factor", [None, 0.5, 2])
def test_scale_under_strong_magnification(reconstruct, device, factor):
    scan = FLAT.but(pixel=0.4, source_axis=180, source_detector=1260)
    voxel = factor and factor * scan.voxel
    result = reconstruct(scan.project([(0, 0, 2.5, MU)]), scan, voxel=voxel, device=device)
    assert result.summary["voxel"] == approx(voxel or 0.0571, abs=5e-5)
    assert result.image[within(result.image, result.summary["voxel"], 2)] == approx(MU, rel=0.01)


@every_fan
@pytest.mark.parametrize(
    "changes",
    [
        {"source_detector": 100, "pixel": 0.5},
        {"source_detector": 50, "pixel": 0.25},
        {"source_axis": 40, "source_detector": 80, "columns": 200, "views": 720},
    ],
)
def test_virtual_detector_and_close_source(reconstruct, device, scan, changes):
    scan = scan.but(**changes)
    image = reconstruct(scan.project(THREE), scan, device=device).image
    assert np.isfinite(image).all()
    assert_discs(image, 0.5, THREE)


@pytest.mark.parametrize("columns", [64, 65])
@pytest.mark.parametrize("offset", [0, 3.25])
def test_half_pixel_axis(reconstruct, columns, offset):
    scan = PARALLEL.but(columns=columns, pixel=1, offset=offset)
    # Averaged over each pixel: the aliasing of point samples alone moves the centroid by 0.03.
    parts = [scan.but(offset=offset + (i - 7.5) / 16) for i in range(16)]
    sinogram = np.mean([part.project([(0, 0, 20, MU)]) for part in parts], axis=0)
    image = reconstruct(sinogram, scan).image
    assert centroid(image, 1, within(image, 1, 24)) == approx([0, 0], abs=0.02)
    found = reconstruct(sinogram, scan, center="auto").summary["center"]
    assert found == approx(scan.center, abs=0.25)


@every_geometry
@pytest.mark.parametrize("radius", [36, 48, 64])
def test_wide_object_does_not_cup(reconstruct, device, scan, radius):
    image = reconstruct(scan.project([(0, 0, radius, MU)]), scan, device=device).image
    middle = image[within(image, 0.5, 5)].mean()
    rim = image[within(image, 0.5, 28) & ~within(image, 0.5, 26)].mean()
    assert rim == approx(middle, rel=0.05)
    assert middle == approx(MU, rel=0.1)


def test_one_padding_serves_rows_of_different_widths(reconstruct):
    """The width is chosen once a job, so it cannot suit every row; it must beat zeros by far."""
    rows = np.stack([PARALLEL.project([(0, 0, radius, MU)]) for radius in (36, 50, 80)], axis=1)

    def worst_cupping(**flags):
        images = reconstruct(rows, PARALLEL, **flags).image
        rim, middle = (within(images[0], 0.5, radius) for radius in (28, 5))
        rim &= ~within(images[0], 0.5, 26)
        return max(abs(image[rim].mean() / image[middle].mean() - 1) for image in images)

    assert worst_cupping() < worst_cupping(object_width=1) / 3


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_tiny_and_huge_values(reconstruct, device, scale):
    rows = FLAT.rows(2)
    expected = reconstruct(rows, FLAT).image
    image = reconstruct(rows * [[scale], [1]], FLAT, device=device).image
    assert relative(image[0] / scale, expected[0]) < 3e-3
    assert relative(image[1], expected[1]) < 3e-3


@pytest.fixture
def astra():
    module = pytest.importorskip("astra")
    yield module
    module.clear()


def astra_projector(astra, scan):
    """ASTRA's lengths are in voxels."""
    shape = (scan.pixel / scan.voxel, scan.columns, np.radians(scan.degrees))
    volume = astra.create_vol_geom(scan.columns, scan.columns)
    if scan.beam == "parallel":
        return astra.create_projector("linear", astra.create_proj_geom("parallel", *shape), volume)
    distances = np.diff([0, scan.source_axis, scan.source_detector]) / scan.voxel
    geometry = astra.create_proj_geom("fanflat", *shape, *distances)
    return astra.create_projector("strip_fanflat", geometry, volume)


@pytest.mark.parametrize("scan", [PARALLEL, FLAT], ids=["parallel", "flat"])
def test_projections_by_astra_come_back_in_place(reconstruct, astra, device, scan):
    xs, ys = coordinates(128, 0.5)
    truth = sum(mu * np.exp(-3 * ((xs - x) ** 2 + (ys - y) ** 2) / r**2) for x, y, r, mu in THREE)
    _, sinogram = astra.create_sino(truth * scan.voxel, astra_projector(astra, scan))
    image = reconstruct(sinogram, scan, device=device).image
    field = within(image, 0.5, 29)
    assert relative(image[field], truth[field]) < 0.015  # a shift of a fifth of a voxel gives 0.04
    assert centroid(image, 0.5, field) == approx(centroid(truth, 0.5, field), abs=0.01)


def test_parallel_fbp_agrees_with_astra(reconstruct, astra, device):
    sinogram = PARALLEL.project(THREE)
    _, theirs = astra.create_reconstruction("FBP", astra_projector(astra, PARALLEL), sinogram)
    theirs = theirs / PARALLEL.voxel
    image = reconstruct(sinogram, PARALLEL, device=device).image
    field = within(image, 0.5, 29)
    assert correlation(image[field], theirs[field]) > 0.999
    assert np.polyfit(theirs[field], image[field], 1)[0] == approx(1, abs=0.01)
