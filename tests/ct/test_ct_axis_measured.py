"""Scans from outside, cut to short scans and cropped to offset detectors, keep their axis."""

import numpy as np
import pytest
import tifffile
from pytest import approx

CYLINDER = {"source_axis": 308.7, "source_detector": 457.7, "angles": "0:-360", "flats": 48000}
FAN = {"geometry": "fan"}
# File, flags, axis, and how far the axis of a part of the turn may lie from it: the cylinder's own
# wanders by 0.4 column to either side as it turns.
SCANS = {
    "cylinder-cone": (
        "projections.tif",
        CYLINDER | {"geometry": "cone", "pixel": 1.110787},
        58.2,
        0.25,
    ),
    "cylinder-fan": ("sinogram.tif", CYLINDER | FAN | {"pixel": 0.370262}, 176.7, 0.6),
    "htc2022-fan-ta": (
        "sinogram.tif",
        FAN | {"source_axis": 410.66, "source_detector": 553.74, "pixel": 0.2, "angle_step": 0.5},
        279.4,
        0.25,
    ),
    "curved-chest-fan": (
        "sinogram_984x888.f32",
        FAN
        | {"detector": "curved", "source_axis": 538.52, "pixel_angle": 0.0619436}
        | {"angles": "90:-270"},
        443.5,
        0.25,
    ),
    "neutron-rods-360": (
        "sinogram_360_neutron_image.tif",
        {"angle_step": 360 / 458, "flats": 46904},
        244.9,
        None,
    ),
}


@pytest.fixture
def load(measured):
    def read(name):
        path = measured(f"ct/{name}") / SCANS[name][0]
        if path.suffix == ".tif":
            return tifffile.imread(path)
        return np.fromfile(path, "<f4").reshape(984, 888)

    return read


def assert_axis(found, center, tolerance):
    assert found["center"] == approx(center, abs=tolerance)
    assert not found.get("angles-negated")
    if found["geometry"] == "cone":
        assert found["lean"] == approx(-0.85, abs=np.degrees(0.25 / 58))


def test_cone_unaided_in_both_senses(tomolith, measured):
    name, flags, center, _ = SCANS["cylinder-cone"]
    path = measured("ct/cylinder-cone") / name
    found = tomolith.summary("center", path, **flags | {"flats": None})
    assert_axis(found, center, 0.1)
    assert found["warnings"] == []
    found = tomolith.summary("center", path, **flags | {"angles": "0:360"})
    assert (found["angles"], found["warnings"]) == ("0:-360", [])


@pytest.mark.parametrize("name", [name for name in SCANS if SCANS[name][3]])
@pytest.mark.parametrize(("start", "stop"), [(0, 192), (130, 351)])
def test_short_scan(tomolith, save, load, name, start, stop):
    _, flags, center, tolerance = SCANS[name]
    values = load(name)
    views = f"{len(values) * start // 360}:{len(values) * stop // 360}"
    assert_axis(tomolith.summary("center", save(values), views=views, **flags), center, tolerance)


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("share", [0.05, 0.25, 0.9])
def test_offset_detector(tomolith, save, load, name, share):
    _, flags, center, _ = SCANS[name]
    values = load(name)
    first = max(round((center - share * values.shape[-1]) / (1 - share)), 0)
    cropped = values[..., first : round(center / share) + 1]
    found = tomolith.summary("center", save(cropped), **flags)
    assert_axis(found, center - first, 0.25)
    assert found["scan-kind"] == "offset detector"


@pytest.mark.parametrize(("first", "degrees"), [(0, 174), (183, 170), (275, 174)])
def test_rods_that_end_short_of_a_half_turn(tomolith, save, measured, first, degrees):
    """The rods cross the gap by more than their edges are wide, which is worth 3 columns."""
    counts = tifffile.imread(measured("ct/neutron-rods-360") / "sinogram_360_neutron_image.tif")
    counts = np.roll(counts[:458], -first, 0)[: round(degrees * 458 / 360)].astype(np.uint16)
    found = tomolith.summary("center", save(counts), flats=46904, angle_step=360 / 458)
    assert found["center"] == approx(244.9, abs=1.1)


@pytest.mark.parametrize(
    ("degrees", "stated", "flag"), [(150, 150, "--center"), (200, 180, "range of about 200")]
)
def test_a_part_of_the_chest_is_refused(tomolith, save, measured, degrees, stated, flag):
    """The couch leaves the field, so the centroids do not show the axis."""
    path = measured("ct/curved-chest-fan") / "sinogram_984x888.f32"
    lines = np.fromfile(path, np.float32).reshape(984, 444, 2).mean(-1) * 1.2e-5
    lines = lines[: round(degrees * 984 / 360) : 2]
    flags = {"geometry": "fan", "detector": "curved", "source_axis": 538.52}
    flags |= {"source_detector": 946.732, "pixel": 2.047062, "angles": f"0:{-stated}"}
    tomolith.refuses("center", save(lines), **flags, status=1, saying=[flag])


def test_a_part_of_the_cylinder_is_no_full_turn(tomolith, save, measured):
    counts = tifffile.imread(measured("ct/cylinder-fan") / "sinogram.tif")[:170]
    flags = CYLINDER | FAN | {"pixel": 0.370262}
    tomolith.refuses("center", save(counts), **flags, status=1, saying=["--angles"])


def test_a_third_of_a_square_grid_needs_its_angles(tomolith, save, measured):
    counts = tifffile.imread(measured("ct/cylinder-cone") / "projections.tif")[:60]
    flags = CYLINDER | {"geometry": "cone", "pixel": 1.110787, "angles": None}
    tomolith.refuses("center", save(counts), **flags, status=1, saying=["needs its angles"])
