"""Cone beams through `ct`: values, places, kinds of scan, slabs, and a measured scan."""

from itertools import pairwise

import numpy as np
import pytest
from cone_beam_support import BALL, BALLS, CONE, assert_balls, distances, places
from ct_support import CURVED, FLAT, MU, PARALLEL, correlation, relative, within

MIB = 1 << 20


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "full turn"),
        ({"start": 40, "stop": -320}, "full turn"),
        ({"detector": "curved", "offset": 2.25}, "full turn"),
        ({"stop": 204}, "short scan"),
        ({"detector": "curved", "start": 30, "stop": -174}, "short scan"),
        ({"offset": -3.25, "row_offset": 4.5}, "full turn"),
        ({"yaw": 8}, "full turn"),
        ({"tilt": -8}, "full turn"),
        ({"lean": 4, "yaw": -5, "tilt": 6, "offset": 1.5}, "full turn"),
    ],
)
def test_balls_have_their_values_and_places(reconstruct, device, changes, kind):
    scan = CONE.but(**changes)
    result = reconstruct(scan.project(BALLS), scan, device=device)
    assert result.image.shape == (40, 64, 64)
    assert_balls(result, BALLS, voxels=0.15)
    assert kind in result.summary["scan-kind"]
    assert result.warnings == ""


@pytest.mark.parametrize("factor", [None, 0.5, 2])
def test_scale(reconstruct, device, factor):
    scan = CONE.but(pixel=0.4, source_axis=180, source_detector=1260)
    ball = [(0, 0, 0, 0.8, MU)]
    voxel = factor and factor * scan.voxel
    result = reconstruct(scan.project(ball), scan, voxel=voxel, device=device)
    assert result.summary["voxel"] == pytest.approx(0.0571 * (factor or 1), rel=1e-3)
    assert_balls(result, ball)


@pytest.mark.parametrize("by_vectors", [False, True])
@pytest.mark.parametrize(("columns", "offset"), [(64, 0), (65, 0), (64, 3.25)])
def test_half_pixel_axis(reconstruct, tmp_path, device, columns, offset, by_vectors):
    scan = CONE.but(columns=columns, rows=columns - 28, offset=offset)
    np.save(tmp_path / "vectors.npy", scan.vectors())
    flags = {"vectors": "vectors.npy"} if by_vectors else scan.flags() | {"center": None}
    result = reconstruct(scan.project(BALL), **flags, device=device)
    assert_balls(result, BALL, voxels=0.02)
    if not by_vectors:
        assert result.summary["center"] == pytest.approx(scan.center, abs=0.25)


def test_any_region(reconstruct, device):
    flags = {"volume_center": "12,6,4", "size": 41, "slice_count": 45, "voxel": 0.6}
    whole = reconstruct(CONE.project(BALLS), CONE, **flags, device=device)
    assert whole.image.shape == (45, 41, 41)
    assert_balls(whole, BALLS[:1])
    part = reconstruct("scan.npy", CONE, **flags, slices="30:37", device=device)
    assert np.allclose(part.image, whole.image[30:37], atol=1e-4)


@pytest.mark.parametrize("share", [0.05, 0.1, 0.25, 0.75, 0.9, 0.95])
@pytest.mark.parametrize("beam", ["parallel", "flat", "curved", "cone"])
def test_offset_detector(reconstruct, device, beam, share):
    plane = {"parallel": PARALLEL.but(stop=360), "flat": FLAT, "curved": CURVED}.get(beam)
    scan = plane.but(source_axis=200, source_detector=400) if plane else CONE.but(rows=6, pixel=1)
    scan = scan.but(columns=128, views=360, offset=128 * (share - 0.5))
    integrals = scan.project([(0, 0, 42, MU)] if plane else [(0, 0, 0, 42, MU)])
    result = reconstruct(integrals, scan, device=device, size=192, slices=None if plane else "3:4")
    image = result.image if plane else result.image[0]
    edges = [within(image, 0.5, radius) for radius in np.arange(0, 38, 1.5)]
    rings = [image[outer & ~inner].mean() for inner, outer in pairwise(edges)]
    assert rings == pytest.approx([MU] * len(rings), rel=0.01)
    assert "offset detector" in result.summary["scan-kind"]


@pytest.mark.parametrize("center", [3.15, 3.35, 59.8])
def test_overlap_of_a_few_columns_leaves_no_ring(reconstruct, device, center):
    scan = PARALLEL.but(stop=360, columns=64, views=360, offset=center - 31.5)
    image = reconstruct(scan.project([(0, 0, 22, MU)]), scan, device=device, size=64).image
    assert image[within(image, 0.5, 10)] == pytest.approx(MU, rel=0.01)


def test_offset_detector_without_a_full_turn_gets_a_warning(reconstruct):
    for stop, words in (342, "18.0 degrees are missing"), (225, "12.0 degrees are missing"):
        scan = FLAT.but(stop=stop, views=stop, offset=-45)
        assert words in reconstruct(scan.project([(0, 0, 6, MU)]), scan, size=8).warnings


@pytest.mark.parametrize("layout", ["projections", "sinograms", "rows upward"])
def test_slabs_change_only_rounding(reconstruct, tmp_path, device, layout):
    scan = CONE.but(rows=96, pixel=1.5, lean=2)
    integrals, flags = scan.project([*BALLS, (4, 3, -24, 8, MU)]), scan.flags()
    if layout == "sinograms":
        integrals, flags = integrals.swapaxes(0, 1).copy(), flags | {"layout": layout}
    if layout == "rows upward":
        np.save(tmp_path / "vectors.npy", scan.vectors() * np.repeat([1, 1, 1, -1], 3))
        integrals, flags = integrals[:, ::-1], {"vectors": "vectors.npy"}
    roomy = reconstruct(integrals, **flags, device=device)
    flags["kernel"] = roomy.summary["kernel"]
    slab = 13 if device == "cuda" else None  # --memory is the host's
    tight = reconstruct("scan.npy", **flags, device=device, memory="3M", slab=slab)
    assert tight.summary["slab"] < 24
    assert np.allclose(tight.image, roomy.image, rtol=0, atol=1e-6)
    assert_balls(tight, BALLS)


def test_512_mib_of_input_within_64(tomolith, tmp_path):
    scan = CONE.but(views=128, rows=2048, columns=512, pixel=0.25)
    view = scan.but(views=1).project(BALL)[0]
    stored = np.lib.format.open_memmap(tmp_path / "big.npy", "w+", np.float32, (128, *view.shape))
    stored[:] = view
    del stored
    flags = scan.flags() | {"size": 24, "slice_count": 24, "voxel": 1.5, "device": "cpu"}
    flags |= {"threads": 4, "tune": "never"}
    peak = tomolith.peak_bytes("ct", "big.npy", output="tight.npy", memory="64M", **flags)
    tomolith.run("ct", "big.npy", output="roomy.npy", **flags)
    tomolith.refuses(
        "ct", "big.npy", **flags, output="none.npy", memory="10M", status=1, saying=["--memory"]
    )
    (tmp_path / "big.npy").unlink()
    volume = np.load(tmp_path / "tight.npy")
    assert peak <= 64 * MIB
    assert np.allclose(volume, np.load(tmp_path / "roomy.npy"), rtol=0, atol=1e-7)
    assert volume[10:14, 10:14, 10:14].mean() == pytest.approx(MU, rel=0.01)


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"angles": None, "helix": 5}, "a cone scan needs its angles"),
        ({"source_axis": None}, "--source-axis"),
        ({"geometry": "fan"}, "--center-row needs --geometry cone"),
        ({"detector": "curved", "detector_yaw": 2}, "curved"),
        ({"slices": "0:41"}, "--slice-count"),
        ({"helix": 300, "method": "fbp"}, "--method"),
    ],
)
def test_wrong_usage(tomolith, save, flags, saying):
    name = save(CONE.but(views=8).project(BALL))
    tomolith.refuses("ct", name, **CONE.flags() | flags, output="v.npy", status=2, saying=[saying])


@pytest.mark.parametrize("axis", [{"center": 58.2, "lean": -0.85}, {}])
def test_measured_cylinder(reconstruct, measured, device, axis):
    folder = measured("ct/cylinder-cone")
    flags = {"geometry": "cone", "source_axis": 308.7, "source_detector": 457.7, "flats": 48000}
    flags |= {"pixel": 1.110787, "angles": "0:-360", "device": device}
    result = reconstruct(folder / "projections.tif", **flags, **axis)
    volume, voxel = result.image, result.summary["voxel"]
    assert voxel == pytest.approx(0.749181, rel=1e-5)
    assert result.summary["center"] == pytest.approx(58.2, abs=0.25)
    assert result.summary["lean"] == pytest.approx(-0.85, abs=0.25)

    where, beads = np.indices(volume.shape), []
    for listed in ([23.2, 66.7, 55.0], [41.1, 47.9, 48.9]):
        near = distances(where, listed) < 5
        bright = near & (volume > volume[near].max() / 2)
        beads.append(np.average(where[:, bright], axis=1, weights=volume[bright]))
        assert beads[-1] == pytest.approx(listed, abs=0.5)
    assert np.linalg.norm(beads[0] - beads[1]) * voxel == pytest.approx(19.96, abs=0.3)

    inside = within(volume[0], voxel, 20)
    assert volume[58][inside].mean() == pytest.approx(0.0196, rel=0.05)
    assert volume[65:75, inside].mean() == pytest.approx(0.0061, rel=0.05)
    radii = np.hypot(*places((1, 116, 116), voxel)[:2, 0])
    tube, steps = volume[65:100].mean(axis=0), np.arange(22, 32, 0.25)
    profile = np.array([tube[abs(radii - step) < 0.25].mean() for step in steps])
    assert 2 * steps[profile > profile.max() / 2].max() == pytest.approx(54.6, abs=1)
    reference = np.load(folder / "reference_slices_23_41_58_80.npy")
    field = within(volume[0], voxel, 40)
    assert correlation(volume[[23, 41, 58, 80]][:, field], reference[:, field]) > 0.95


@pytest.mark.parametrize("name", ["scan.h5", "scan.tif"])
@pytest.mark.parametrize(
    "flags", [{"center": 33, "center_row": 20, "lean": 2}, {"angles": "0:220", "detector_tilt": 5}]
)
def test_simulated_scan_needs_no_flags(tomolith, reconstruct, tmp_path, name, flags):
    flags = flags | {"geometry": "cone", "shape": "120,48,64", "phantom": "balls"}
    tomolith.run("simulate", "ct", **flags, output=name, truth="truth.npy")
    assert relative(reconstruct(name).image, np.load(tmp_path / "truth.npy")) < 0.3
