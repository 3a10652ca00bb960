"""Weighted filtered back-projection of a helix, against closed forms."""

import h5py
import numpy as np
import pytest
from helix_support import BEAM, BODY, HELIX, SPOT_FLAG, SPOTS, helix
from pytest import approx

GRID = {"slice_count": 12, "center": 31.5}
LONG = np.arange(2600) * 3.0
BALLS = [BODY[0]] + [
    (0.02, (9 * np.cos(k), 7 * np.sin(k), 9 * k), (4, 4, 3)) for k in range(-9, 10)
]


def assert_shows(volume, body=BODY):
    """Away from all edges, voxels of 1 mm have the value of the ellipsoids that they lie in."""
    z, y, x = np.meshgrid(*[(n - 1) / 2 - np.arange(n) for n in volume.shape], indexing="ij")
    places = np.stack([-x, y, z], 3)
    truth, is_clear = 0, np.hypot(x, y) < 28
    for mu, middle, radii in body:
        truth = truth + mu * (np.linalg.norm((places - middle) / radii, axis=3) < 1)
        within, beyond = (
            np.linalg.norm((places - middle) / np.add(radii, it), axis=3) for it in (-1.5, 1.5)
        )
        is_clear &= (within < 1) | (beyond > 1)
    for value in (0, 0.02, 0.04):
        assert volume[is_clear & (truth == value)].mean() == approx(value, abs=3e-4)
    assert np.sqrt(np.mean((volume - truth)[is_clear] ** 2)) < 8e-4


@pytest.mark.parametrize("detector", ["flat", "curved"])
@pytest.mark.parametrize(("pitch", "sense"), [(0.2, 1), (-0.6, 1), (1, -1), (-1.5, -1), (1.5, 1)])
def test_any_pitch_in_any_direction(reconstruct, device, detector, pitch, sense):
    turns = int(np.ceil(2.2 / abs(pitch))) + 1
    scan = helix(
        degrees=sense * 3.0 * np.arange(120 * turns), rise=12 * pitch, curved=detector == "curved"
    )
    flags = {"angles": f"0:{360 * turns * sense}", "helix": 12 * pitch, "detector": detector}
    made = reconstruct(scan, device=device, **BEAM | GRID | flags)
    assert made.summary["method"] == "fbp" and not made.summary["warnings"]
    assert_shows(made.image)


def test_a_flying_spot_and_a_quarter_offset(reconstruct, device):
    scan = helix(degrees=np.arange(1440) * 0.75, curved=True, center=31.75, spots=SPOTS)
    flags = {"angles": "0:1080", "detector": "curved", "spot_shifts": SPOT_FLAG, "center": 31.75}
    assert_shows(reconstruct(scan, device=device, **HELIX | GRID | flags).image)


def test_a_table_that_changes_its_speed(reconstruct, save, device):
    degrees = np.arange(480) * 3.0
    heights = 8 * (degrees - 720) / 360 + 2 * np.sin(degrees / 130)
    scan = helix(degrees=degrees, heights=heights)
    flags = {"angles": "0:1440", "heights": save(heights, "heights.npy")}
    assert_shows(reconstruct(scan, device=device, **BEAM | GRID | flags).image)


def width(profile):
    """At half maximum, in samples."""
    fine = np.interp(np.arange(0, len(profile) - 1, 0.01), np.arange(len(profile)), profile)
    return 0.01 * np.count_nonzero(fine > fine.max() / 2)


@pytest.mark.parametrize("axis", [0, 2])
def test_a_flying_spot_gains_resolution(reconstruct, axis):
    """Two spots 1 mm apart interleave their rays at the axis. The pixels here are points."""
    radii, shift = ((3, 3, 0.2), (0, 0, 1)) if axis == 0 else ((0.25, 0.25, 1e4), (1, 0, 0))
    flags = HELIX | {"center": 31.5, "size": 41, "voxel": 0.1, "slice_count": 41}
    widths = []
    for spots in ([(0, 0, 0)], [(0, 0, 0), shift]):
        scan = helix([(1, (5, 0, 0), radii)], np.arange(720) * 1.0, spots=spots)
        shifts = "/".join(",".join(map(str, it)) for it in spots)
        volume = reconstruct(scan, spot_shifts=shifts, volume_center="5,0,0", **flags).image
        widths.append(0.1 * width(volume[:, 20, 20] if axis == 0 else volume[20, 20]))
    assert widths[0] == approx(1.4 if axis else 1.1, abs=0.2) and widths[1] < 0.7 * widths[0]


@pytest.mark.parametrize("thickness", [2, 4])
def test_slices_are_as_thick_as_asked(reconstruct, device, thickness):
    scan = helix([(1, (5, 0, 0), (6, 6, 0.3))])
    flags = {"center": 31.5, "slice_count": 41, "slice_spacing": 0.25, "slice_thickness": thickness}
    profile = reconstruct(scan, device=device, **HELIX | flags).image[:, 31, 36]
    assert 0.25 * width(profile) == approx(thickness, rel=0.15)
    assert 0.25 * profile.sum() == approx(0.6, rel=0.05)


@pytest.mark.parametrize(("spacing", "thickness"), [(0.5, 8), (2, 20), (18, 18)])
def test_slices_that_are_thicker_than_the_beam(reconstruct, device, spacing, thickness):
    """A slice holds its share of a disc, also where the beam of 12 mm is far from its middle."""
    scan = helix([(1, (5, 0, 8), (6, 6, 1))], np.arange(840) * 3.0)
    flags = HELIX | {"angles": "0:2520", "center": 31.5, "size": 12, "device": device}
    flags |= {"slice_spacing": spacing, "slice_thickness": thickness, "precision": "exact"}
    volume = reconstruct(scan, **flags).image
    z = spacing * ((len(volume) - 1) / 2 - np.arange(len(volume)))
    share = np.clip(thickness / 2 + 1 - np.abs(z - 8), 0, 2) / thickness
    assert volume[:, 5, 10] == approx(share, abs=0.3 / thickness)
    np.testing.assert_array_equal(reconstruct(scan, slab=3, **flags).image, volume)


def test_thick_slices_end_within_what_was_scanned(reconstruct):
    flags = {"angles": "0:1800", "center": 31.5, "slice_spacing": 2, "slice_thickness": 20}
    made = reconstruct(helix(BODY[:1], np.arange(600) * 3.0), **HELIX | flags)
    assert len(made.image) >= 14 and not made.summary["warnings"]
    assert made.image[:, 24:40, 24:40].mean((1, 2)) == approx(0.02, rel=0.003)


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ({"slice_count": 50}, "scans only"),
        ({"volume_center": "0,0,100"}, "scans only"),
        ({"slice_count": 12, "views": "0:130"}, "scans only"),
        ({"views": "0:50"}, "no slice from all directions"),
        ({"views": "0:40", "helix": None, "spot_shifts": SPOT_FLAG}, "cover only"),
        ({"views": "0:1"}, "only one view"),
        ({"slice_count": 50, "slices": "20:30"}, ""),
    ],
)
def test_slices_that_were_not_scanned_get_a_warning(tomolith, save, flags, warning):
    said = tomolith.summary("info", save(helix()), **HELIX | {"center": 31.5} | flags)["warnings"]
    assert len(said) == bool(warning) and warning in "".join(said)


@pytest.fixture(scope="module")
def long_scan():
    return helix(BALLS, LONG, rise=8)


LONG_FLAGS = BEAM | {"angles": "0:7800", "helix": 8, "center": 31.5, "slice_count": 160}


@pytest.mark.parametrize(
    "more", [{}, {"rings": True, "zingers": True}, {"views": "::2"}, {"layout": "sinograms"}]
)
def test_slabs_follow_the_table(reconstruct, long_scan, device, more):
    scan = long_scan.swapaxes(0, 1).copy() if "layout" in more else long_scan
    flags = LONG_FLAGS | more | {"device": device, "precision": "exact"}
    whole = reconstruct(scan, slab=160, **flags).image
    assert_shows(whole, BALLS)
    np.testing.assert_array_equal(reconstruct(scan, slab=23, **flags).image, whole)
    np.testing.assert_array_equal(reconstruct(scan, slices="70:71", **flags).image, whole[70:71])


def test_flats_from_several_times(reconstruct, tmp_path, long_scan):
    beam = np.linspace(4000, 5000, len(long_scan) + 2)[:, None, None]
    with h5py.File(tmp_path / "scan.nxs", "w") as file:
        entry = file.create_group("entry")
        entry["definition"] = "NXtomo"
        entry["instrument/detector/data"] = beam * np.exp(
            -np.pad(long_scan, [(1, 1), (0, 0), (0, 0)])
        )
        entry["instrument/detector/image_key"] = np.pad(
            np.zeros(len(LONG), int), 1, constant_values=1
        )
        entry["sample/rotation_angle"] = np.pad(LONG, 1)
    assert_shows(reconstruct("scan.nxs", slab=40, **LONG_FLAGS).image, BALLS)


def test_a_scan_that_is_larger_than_memory(reconstruct, long_scan):
    scan = long_scan.repeat(4, 1).repeat(2, 2)
    flags = LONG_FLAGS | {"pixel": "1,0.5", "center": 63.5, "voxel": 1, "memory": "48M"}
    assert scan.nbytes > 60e6
    assert_shows(reconstruct(scan, **flags).image, BALLS)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ({"helix": 30}, "the limit is 1.6"),
        ({"center": 20}, "far from the detector's middle"),
        ({"angles": "0:190"}, "half a turn plus the fan"),
        ({"lean": 1}, "upright"),
        ({"spot_shifts": "0,0,0/1,0,0/2,0,0/3,0,0/4,0,0"}, "more than 4 places"),
    ],
)
def test_other_helices_are_solved(tomolith, save, flags, reason):
    line, flags = ("info", save(np.zeros((240, 12, 64), "f4"))), HELIX | GRID | flags
    summary = tomolith.summary(*line, **flags)
    assert summary["method"] == "sart" and reason in " ".join(summary["notes"])
    assert reason in " ".join(tomolith.summary(*line, method="fbp", **flags)["warnings"])


def test_an_offset_that_is_found_names_the_method(tomolith, save):
    flags = HELIX | {"output": "none.npy"}
    tomolith.refuses("ct", save(helix(center=12.3)), status=1, saying=["--method sart"], **flags)
