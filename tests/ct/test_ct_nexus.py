"""NeXus scans through `ct`, `center` and `info`, and the flags that name their arrays."""

import h5py
import numpy as np
import pytest
from ct_support import PARALLEL, THREE, assert_discs, counts_of, relative, within
from pytest import approx

SCAN = PARALLEL.but(start=30, stop=210, offset=2)
COUNTS = counts_of(SCAN.project(THREE), 1000)[:, None] + 100
LEVEL = np.ones_like(COUNTS[:1])
# Only the mean of both series of flats is the open beam.
FRAMES = np.concatenate([100 * LEVEL, 1000 * LEVEL, COUNTS[:90], 1200 * LEVEL, COUNTS[90:]])
KEYS = np.repeat([2, 1, 0, 1, 0], [1, 1, 90, 1, 90])
DEGREES = SCAN.degrees[np.maximum(np.cumsum(KEYS == 0) - 1, 0)]
NAMES = {"dataset": "camera", "key_dataset": "kind", "angle_dataset": "motor"}


@pytest.fixture
def write(tmp_path):
    def arrays(members, name="a.nxs"):
        with h5py.File(tmp_path / name, "w") as file:
            file.update(members)
        return name

    return arrays


def nxtomo(entry="entry", frames=FRAMES, keys=KEYS):
    return {
        f"{entry}/definition": "NXtomo",
        f"{entry}/instrument/detector/data": frames,
        f"{entry}/instrument/detector/image_key": keys,
        f"{entry}/sample/rotation_angle": DEGREES,
    }


def test_named_arrays(reconstruct, write, tomolith, device):
    name = write({"camera": FRAMES, "kind": KEYS, "motor": DEGREES})
    result = reconstruct(name, pixel=0.5, device=device, **NAMES)
    assert_discs(result.image.squeeze(), 0.5, THREE)
    assert tomolith.summary("center", name, **NAMES)["center"] == approx(SCAN.center, abs=0.1)
    assert "--angle-dataset" in tomolith.run("info", name, key_dataset="kind").stderr
    for flag in NAMES:
        tomolith.refuses("info", name, status=1, saying=["typo"], **NAMES | {flag: "typo"})


def test_angle_dataset_without_keys(tomolith, write, save):
    for frames in ("camera", "exchange/data"):
        name = write({frames: COUNTS, "motor": SCAN.degrees})
        assert "30 to 209 degrees" in tomolith.run("info", name, angle_dataset="motor").stdout
    tomolith.refuses("info", save(COUNTS), angle_dataset="motor", status=2, saying=["HDF5"])


def test_frames_pick_their_entry(reconstruct, write, device):
    name = write(nxtomo("one", FRAMES[::-1]) | nxtomo("two"))
    flags = {"dataset": "two/instrument/detector/data", "pixel": 0.5, "device": device}
    assert_discs(reconstruct(name, **flags).image.squeeze(), 0.5, THREE)


def test_views_of_named_frames_count_them_all(tomolith, write):
    flags = {"dataset": "entry/instrument/detector/data", "views": "93:183"}
    done = tomolith.run("info", write(nxtomo()), **flags)
    assert "183 x 1 x 128" in done.stdout and "add --key-dataset" in done.stderr


def test_flats_and_darks_in_a_file_of_their_own(reconstruct, write, tomolith, device):
    fields = write(nxtomo(frames=FRAMES[KEYS > 0], keys=KEYS[KEYS > 0]), "fields.nxs")
    result = reconstruct(COUNTS, SCAN, flats=fields, darks=fields, device=device)
    assert_discs(result.image.squeeze(), 0.5, THREE)
    tomolith.refuses("ct", fields, output="a.npy", status=1, saying=["1 dark, 2 flats"])


def test_doubts_are_warnings(tomolith, write):
    stopped = tomolith.run("info", write(nxtomo(frames=FRAMES[:170]))).stderr
    assert "170 frames, 183 angles and 183 keys" in stopped
    name = write({"data": FRAMES, "a/image_key": KEYS, "b/image_key": KEYS[::-1]})
    tomolith.refuses("info", name, status=1, saying=["--key-dataset one of /a/image_key, /b/"])


def test_pin(reconstruct, measured, device):
    folder = measured("ct/dls-pin-nxtomo")
    result = reconstruct(folder / "pin_nxtomo.nxs", views="0:90", object_width=1, device=device)
    wire, holder = result.image[[6, 36]]
    assert result.summary["center"] == approx(85.85, abs=0.2)
    assert wire[within(wire, 1, 6, 67 - 79.5, 79.5 - 72.2)].mean() == approx(0.102, rel=0.01)
    assert 2 * np.sqrt((wire > 0.051).sum() / np.pi) == approx(19.7, abs=0.3)
    assert holder[within(holder, 1, 8, 68 - 79.5, 79.5 - 95)].mean() == approx(0.0131, rel=0.01)
    inside = within(holder, 1, 70)
    assert relative(holder[inside], np.load(folder / "reference_row36.npy")[inside]) < 0.02
