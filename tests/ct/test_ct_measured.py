"""Published scans against the figures in their SOURCE.md, with the axis found unaided."""

import numpy as np
import pytest
import tifffile
from ct_support import coordinates, correlation, relative, within
from PIL import Image
from pytest import approx

HTC = {"geometry": "fan", "source_axis": 410.66, "source_detector": 553.74, "pixel": 0.2}
CYLINDER = {"geometry": "fan", "source_axis": 308.7, "source_detector": 457.7, "pixel": 0.370262}
CHEST = {"geometry": "fan", "detector": "curved", "source_axis": 538.52, "shape": "984,888"}


def patch(image, line, column, radius):
    lines, columns = np.indices(image.shape)
    return np.hypot(lines - line, columns - column) <= radius


def mean_at(image, line, column, radius):
    return image[patch(image, line, column, radius)].mean()


def diameter(mask):
    return 2 * np.sqrt(mask.sum() / np.pi)


def filled(mask):
    """The convex shape whose outline the mask has."""
    for axis in (0, 1):
        seen = np.cumsum(mask, axis)
        mask = (seen > 0) & (seen - mask < mask.sum(axis, keepdims=True))
    return mask


def eroded(mask, steps):
    for _ in range(steps):
        mask = np.all([np.roll(mask, by, axis) for by in (-1, 0, 1) for axis in (0, 1)], axis=0)
    return mask


def test_tooth(reconstruct, measured, device):
    folder = measured("ct/aps-tooth-dxchange")
    result = reconstruct(folder / "tooth.h5", size=352, device=device)
    image = result.image[0]
    assert result.image.shape == (2, 352, 352)
    assert result.summary["center"] == approx(296.0, abs=0.5)
    assert image.sum() == approx(286.3, rel=0.01)
    assert mean_at(image, 290, 255, 8) == approx(0.00767, rel=0.01)
    assert mean_at(image, 170, 245, 10) == approx(0.00475, rel=0.01)
    assert correlation(image, np.load(folder / "reference_row0.npy")) > 0.999
    assert result.warnings == ""


@pytest.mark.parametrize(("width", "holder"), [(None, 0.0117), (1, 0.0131)])
def test_pin(reconstruct, measured, device, width, holder):
    folder = measured("ct/dls-pin-tiff")
    result = reconstruct(
        folder / "tiffs",
        flats=folder / "flat_00001.tiff",
        darks=folder / "dark_00001.tiff",
        angles=folder / "angles.txt",
        object_width=width,
        device=device,
    )
    wire, body = result.image[70], result.image[100]
    assert result.summary["center"] == approx(85.85, abs=0.2)
    assert result.summary["repaired"] == 91
    assert np.isfinite(result.image).all()
    assert mean_at(wire, 72.2, 67.0, 6) == approx(0.102, rel=0.02)
    bright = (wire > 0.051) & patch(wire, 72.2, 67.0, 30)
    assert np.argwhere(bright).mean(0) == approx([72.2, 67.0], abs=0.3)
    assert diameter(bright) == approx(19.7, abs=0.3)
    assert mean_at(body, 95, 68, 8) == approx(holder, rel=0.02)
    air = body[within(body, 1, 60) & ~within(body, 1, 55)].mean()
    solid = (body > (holder + air) / 2) & within(body, 1, 65) | patch(body, 72.2, 67.0, 20)
    assert diameter(solid) == approx(80.2, abs=1)
    field = within(body, 1, 70)
    reference = np.load(folder / "reference_rows70_100.npy")
    assert correlation(result.image[[70, 100]][:, field], reference[:, field]) > 0.995
    assert result.warnings == ""


def test_acrylic_disc(reconstruct, measured, device):
    folder = measured("ct/htc2022-fan-ta")
    result = reconstruct(folder / "sinogram.tif", **HTC, angle_step=0.5, size=512, device=device)
    image, voxel = result.image, result.summary["voxel"]
    assert voxel == approx(0.148322, abs=1e-6)
    assert result.summary["center"] == approx(279.45, abs=0.15)
    theirs = np.array(Image.open(folder / "authors_segmentation.png").convert("L")) > 0
    assert image[eroded(theirs, 5)].mean() == approx(0.0330, rel=0.005)
    ours = image > 0.0330 / 2
    assert ours.sum() * voxel**2 == approx(3182, rel=0.005)
    assert diameter(filled(ours & within(image, voxel, 37))) * voxel == approx(69.84, abs=0.15)
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) >= 0.997
    assert correlation(image[6:-6, 6:-6], np.load(folder / "reference.npy")) > 0.999
    assert result.warnings == ""


def test_cylinder(reconstruct, measured, device):
    folder = measured("ct/cylinder-fan")
    result = reconstruct(
        folder / "sinogram.tif", **CYLINDER, angles="0:-360", flats=48000, size=256, device=device
    )
    image, voxel = result.image, result.summary["voxel"]
    assert voxel == approx(0.249727, abs=1e-6)
    assert result.summary["center"] == approx(176.7, abs=0.3)
    rings = np.rint(np.hypot(*coordinates(256, 1))).astype(int).ravel()
    profile = (np.bincount(rings, image.ravel()) / np.maximum(np.bincount(rings), 1))[:128]
    wall = 40 + profile[40:].argmax()
    assert wall * voxel == approx(26.0, abs=0.3)
    assert profile[wall] == approx(0.029, abs=0.001)
    outside = wall + np.argmax(profile[wall:] < profile[wall] / 2)
    edge = np.interp(profile[wall] / 2, profile[[outside, outside - 1]], [outside, outside - 1])
    assert 2 * edge * voxel == approx(54.6, abs=0.3)
    assert image[within(image, voxel, 20)].mean() == approx(0.0040, abs=0.0002)
    assert correlation(image, np.load(folder / "reference.npy")) > 0.99
    assert result.warnings == ""


def test_cylinder_without_its_flat_level(reconstruct, measured):
    path = measured("ct/cylinder-fan") / "sinogram.tif"
    result = reconstruct(path, **CYLINDER, angles="0:-360", size=8)
    air = np.median(tifffile.imread(path), axis=0)[np.r_[0:10, -10:0]]
    assert air.min() < result.summary["flats"] < air.max()
    assert result.summary["center"] == approx(176.7, abs=0.3)


def test_cylinder_turned_the_wrong_way(reconstruct, measured):
    sinogram = measured("ct/cylinder-fan") / "sinogram.tif"
    result = reconstruct(sinogram, **CYLINDER, angles="0:360", flats=48000, size=8)
    assert "other sense of rotation" in result.notes


@pytest.mark.parametrize(
    "pitch", [{"source_detector": 946.73233346, "pixel": 1.023531}, {"pixel_angle": 0.0619436}]
)
def test_chest(reconstruct, measured, device, pitch):
    folder = measured("ct/curved-chest-fan")
    flags = CHEST | pitch | {"angles": "90:-270", "size": 512, "voxel": 500 / 512}
    result = reconstruct(folder / "sinogram_984x888.f32", **flags, device=device)
    image = result.image
    truth = np.fromfile(folder / "object_512x512.f32", "<f4").reshape(512, 512)
    field = within(image, 500 / 512, 240)
    assert result.summary["center"] == approx(443.5, abs=0.05)
    assert np.sqrt(np.mean((image - truth)[field] ** 2)) == approx(14.0, abs=0.3)
    assert correlation(image[field], truth[field]) > 0.9995
    assert mean_at(image, 270, 220, 20) == approx(1014.1, rel=0.001)
    assert mean_at(image, 184, 323, 8) == approx(1417.8, rel=0.001)
    assert result.warnings == ""


def test_neutron_rods(reconstruct, measured, device):
    path = measured("ct/neutron-rods-360") / "sinogram_360_neutron_image.tif"
    result = reconstruct(path, angle_step=360 / 458, size=352, device=device)
    assert result.summary["center"] == approx(244.9, abs=0.2)
    assert result.summary["flats"] == approx(46904, rel=0.01)
    assert result.summary["repaired"] == tifffile.imread(path)[:, [314, 346]].size
    rods = {(69.0, 173.4): 0.0342, (211.1, 100.7): 0.0156, (119.0, 96.1): 0.009}
    for place, mu in (rods | {(203.3, 260.1): 0.0089}).items():
        assert mean_at(result.image, *place, 12) == approx(mu, rel=0.03)


def test_neutron_rods_with_the_repeated_view_misplaced(reconstruct, measured):
    path = measured("ct/neutron-rods-360") / "sinogram_360_neutron_image.tif"
    assert reconstruct(path, angles="0:360", size=8).summary["angle-step"] == approx(360 / 458)


def test_fast_is_near_exact_on_a_measured_scan(reconstruct, measured, device):
    path = measured("ct/dls-pin-tiff")
    flags = {"flats": path / "flat_00001.tiff", "angles": path / "angles.txt", "device": device}
    fast = reconstruct(path / "tiffs", **flags).image
    assert relative(fast, reconstruct(path / "tiffs", **flags, precision="exact").image) < 3e-3


@pytest.mark.parametrize(("first", "count"), [(200, 180), (200, 220), (180, 260), (360, 260)])
def test_a_part_of_the_acrylic_disc_keeps_its_sense(tomolith, save, measured, first, count):
    """Beam hardening varies its mass much as the other sense of rotation would."""
    views = tifffile.imread(measured("ct/htc2022-fan-ta") / "sinogram.tif")[first : first + count]
    flags = HTC | {"angles": f"{first / 2}:{(first + count) / 2}", "center": 279.45, "size": 8}
    assert not tomolith.summary("ct", save(views), output="v.npy", **flags)["angles-negated"]


def part_of_the_disc(measured, first, degrees):
    views = tifffile.imread(measured("ct/htc2022-fan-ta") / "sinogram.tif")
    return views[2 * first : 2 * (first + degrees)]


@pytest.mark.parametrize(("first", "degrees"), [(0, 150), (0, 200), (90, 120), (90, 200)])
def test_a_part_of_the_acrylic_disc_is_no_half_turn(tomolith, save, measured, first, degrees):
    name = save(part_of_the_disc(measured, first, degrees))
    flags = HTC | {"angles": "0:180", "output": "v.npy"}
    tomolith.refuses("ct", name, status=1, saying=["--angles"], **flags)


@pytest.mark.parametrize(
    ("first", "degrees", "stated"),
    [(0, 150, -150), (0, 150, 150), (0, 200, 200), (90, 180, 180), (180, 180, 180)],
)
def test_range_and_sense_of_a_part_of_the_disc(tomolith, save, measured, first, degrees, stated):
    name = save(part_of_the_disc(measured, first, degrees))
    found = tomolith.summary("ct", name, angles=f"0:{stated}", size=8, output="v.npy", **HTC)
    assert found["angle-step"] == approx(0.5)


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("cylinder-cone/projections.tif", CYLINDER | {"geometry": "cone", "pixel": 1.110787}),
        ("cylinder-fan/sinogram.tif", CYLINDER),
    ],
    ids=["cone", "fan"],
)
def test_two_turns_of_the_cylinder_are_not_one(tomolith, save, measured, path, flags):
    folder, name = path.split("/")
    turn = tifffile.imread(measured(f"ct/{folder}") / name)
    flags = flags | {"output": "v.npy"}
    tomolith.refuses(
        "ct", save(np.concatenate([turn, turn])), status=1, saying=["--angles"], **flags
    )
