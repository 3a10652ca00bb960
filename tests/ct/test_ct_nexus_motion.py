"""NXtomo scans whose detector is mirrored, or whose sample moves from view to view."""

from functools import partial

import h5py
import hdf5plugin
import numpy as np
import pytest
from ct_support import relative

PIXEL, ROWS, COLUMNS, VIEWS = 0.002, 32, 64, 90
DEGREES = np.arange(VIEWS) * 2.0
# Each blob is (x, y, z, width, peak), in pixels. They are unlike, so that any mirroring shows.
BLOBS = [(9, 4, 5, 3, 0.8), (-8, 7, -3, 2.5, 0.6), (1, -10, 0, 2, 0.9)]
RANDOM = np.random.default_rng(5)
GAIN = 20000 * RANDOM.uniform(0.9, 1.1, (1, ROWS, COLUMNS))
DARK = RANDOM.uniform(400, 600, (1, ROWS, COLUMNS))
JITTER = RANDOM.uniform(-3, 3, (2, VIEWS))
DRIFT = np.linspace(-3, 3, VIEWS) * np.ones((2, 1))


def frames(right=0, up=0):
    """A dark, a flat and the views, in which the sample has moved by so many pixels."""
    angle = np.radians(DEGREES)[:, None, None]
    across = np.arange(COLUMNS) - (COLUMNS - 1) / 2 - np.reshape(right, (-1, 1, 1))
    height = (ROWS - 1) / 2 - np.arange(ROWS)[:, None] - np.reshape(up, (-1, 1, 1))
    integrals = 0
    for x, y, z, width, peak in BLOBS:
        squared = (across - x * np.cos(angle) - y * np.sin(angle)) ** 2 + (height - z) ** 2
        integrals = integrals + peak * np.exp(-squared / (2 * width**2))
    return np.concatenate([DARK, GAIN + DARK, GAIN * np.exp(-integrals) + DARK]).astype("f4")


def turn(axis, degrees=180):
    attributes = {"transformation_type": "rotation", "vector": np.eye(3)["xyz".index(axis)]}
    return {f"instrument/detector/transformations/r{axis}": (degrees, attributes)}


def moved(**pixels):
    """The flat was taken with the sample far away."""
    return {
        f"sample/{axis}_translation": (np.r_[0, 5e3, 1e3 * PIXEL * values], {"units": "µm"})
        for axis, values in pixels.items()
    }


def save_nxtomo(path, data, members=(), storage=(), **attributes):
    usual = {
        "definition": ("NXtomo", {}),
        "instrument/detector/image_key": ([2, 1] + [0] * VIEWS, {}),
        "sample/rotation_angle": (np.r_[0, 0, DEGREES], {"units": "deg"}),
        "sample/x_pixel_size": (PIXEL, {"units": "mm"}),
    }
    with h5py.File(path, "w") as file:
        entry = file.create_group("entry")
        entry.attrs.update(attributes)
        entry.create_dataset("instrument/detector/data", data=data, **dict(storage))
        for name, (value, own) in (usual | dict(members)).items():
            entry.create_dataset(name, data=value).attrs.update(own)
    return path


@pytest.fixture
def nxtomo(tmp_path):
    return partial(save_nxtomo, tmp_path / "a.nx")


@pytest.fixture
def still(nxtomo, reconstruct):
    return reconstruct(nxtomo(frames())).image


@pytest.mark.parametrize(
    ("axes", "members", "attributes"),
    [
        ((2,), turn("y") | turn("x", 0), {"version": 2.0, "NeXus_Coordinate_System": "McStas"}),
        ((1,), turn("x", -180), {}),
        ((1, 2), turn("x") | turn("y"), {}),
        ((1, 2), turn("z"), {}),
        ((1,), turn("y"), {"version": 1.3}),
        ((2,), turn("z"), {"version": 1.3}),
        ((1,), {"instrument/detector/y_flipped": (True, {})}, {"version": 1.2}),
        ((2,), {"instrument/detector/x_flipped": (True, {})}, {"version": 1.2}),
        ((1,), {"instrument/detector/y_flipped": ("True", {})}, {"version": 1.2}),
        ((), {"instrument/detector/y_flipped": ("False", {})}, {"version": 1.2}),
    ],
)
def test_flips(nxtomo, reconstruct, still, axes, members, attributes):
    result = reconstruct(nxtomo(np.flip(frames(), axes), members, **attributes))
    assert relative(result.image, still) < 1e-5 and not result.warnings


def test_given_fields_and_masks_lie_as_the_frames_are_stored(nxtomo, reconstruct, save, still):
    stored, mask = np.flip(frames(), (1, 2)).copy(), np.zeros((ROWS, COLUMNS), "u1")
    stored[2:, 20, 25] *= 0.9
    mask[20, 25] = 1
    flags = {"flats": stored[1], "darks": stored[0], "bad_pixels": save(mask, "mask.npy")}
    assert relative(reconstruct(nxtomo(stored, turn("z")), **flags).image, still) < 0.01


@pytest.mark.parametrize("member", [turn("z", 90), turn("z", -0.4), turn("x", 178), turn("y", 5)])
def test_another_turn_is_refused_unless_the_lean_is_given(nxtomo, tomolith, member):
    path = nxtomo(frames(), member)
    tomolith.refuses("ct", path, output="v.npy", status=1, saying=["turns its", "--lean auto"])
    tomolith.run("info", path)


def test_a_given_lean_settles_the_turn_beside_a_flip(nxtomo, reconstruct, still):
    result = reconstruct(nxtomo(np.flip(frames(), (1, 2)), turn("z", 179.5)), lean="auto")
    assert relative(result.image, still) < 1e-5 and not result.warnings


def test_a_tilt_that_moves_no_pixel_is_taken(nxtomo, reconstruct, still):
    result = reconstruct(nxtomo(frames(), turn("x", 0.2)))
    assert relative(result.image, still) < 1e-5 and not result.warnings


@pytest.mark.parametrize("path", [JITTER, DRIFT], ids=["jitter", "drift"])
@pytest.mark.parametrize(("across", "up"), [(1, 1), (-1, 1), (1, -1)])
def test_translations_of_either_sign(nxtomo, reconstruct, still, path, across, up):
    result = reconstruct(nxtomo(frames(*path), moved(x=across * path[0], y=up * path[1])))
    assert relative(result.image, still) < 0.02 and not result.warnings
    assert ("horizontal shifts run" in result.notes) == (across < 0)
    assert ("vertical shifts run" in result.notes) == (up < 0)


def test_translations_in_the_earlier_axes(nxtomo, reconstruct, still):
    members = moved(x=9 * JITTER[1], y=DRIFT[0], z=DRIFT[1] - 59000) | turn("y") | turn("z")
    result = reconstruct(nxtomo(frames(*DRIFT)[:, ::-1, ::-1], members, version=1.4))
    assert relative(result.image, still) < 0.02 and "other way" not in result.notes


@pytest.mark.parametrize(
    "flags",
    [{"bin": 2}, {"views": "1:90:2", "skip_views": "7"}, {"slices": "10:13", "slab": 1}],
    ids=str,
)
def test_translations_of_a_part(nxtomo, reconstruct, flags):
    expected = reconstruct(nxtomo(frames()), **flags).image
    packed = {"chunks": (1, ROWS, COLUMNS), "compression": "gzip"}
    name = nxtomo(frames(*JITTER), moved(x=JITTER[0], y=JITTER[1]), packed)
    assert relative(reconstruct(name, **flags).image, expected) < 0.05


def test_bitshuffled_frames_are_decoded_as_they_are_read(nxtomo, reconstruct, still):
    packed = {"chunks": (1, ROWS, COLUMNS), **hdf5plugin.Bitshuffle(nelems=200)}
    result = reconstruct(nxtomo(frames()[:, ::-1], turn("x"), packed), slab=5)
    assert relative(result.image, still) < 1e-5 and "decoded-to" not in result.summary


def test_translations_can_be_left_out(nxtomo, reconstruct, tomolith, still):
    name = nxtomo(frames(), moved(y=np.arange(VIEWS) * 1.0))
    tomolith.refuses("ct", name, output="v.npy", status=1, saying=["--shifts none"])
    assert relative(reconstruct(name, shifts="none").image, still) == 0
    name = nxtomo(frames(), moved(x=JITTER[0]) | {"sample/x_pixel_size": (0, {})})
    tomolith.refuses("ct", name, output="v.npy", status=2, saying=["--pixel"])


def test_an_encoders_noise_changes_nothing(nxtomo, reconstruct, still):
    name = nxtomo(frames(), moved(x=JITTER[0] / 100, y=JITTER[1] / 100 - 59000))
    assert relative(reconstruct(name).image, still) == 0


def test_the_flip_in_a_file_from_esrf(tomolith, measured):
    name = "TestEwoksTomo_0010"
    path = measured("ct/esrf-nxtomo-bliss") / f"PROCESSED_DATA/TestEwoksTomo/{name}/{name}.nx"
    summary = tomolith.summary("info", path)
    assert summary["flip-columns"] and "moved back" not in str(summary["notes"])
