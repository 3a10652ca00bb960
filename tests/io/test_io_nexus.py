"""Reading NXtomo: which frames are what, their angles and pixel size, and where they are stored."""

import shutil

import h5py
import numpy as np
import pytest
from io_support import Refused, check_reads, noise, read, real_scan, refusal, truncate
from pytest import approx

KEYS = np.array([2, 2, 1, 1, 0, 0, 0, 3, 0, 1, 0, 0, 0, 0, 0, 1, 2])
FRAMES = noise((len(KEYS), 6, 20))
DEGREES = 22.5 * np.maximum(np.cumsum(KEYS == 0) - 1, 0)
DETECTOR = "instrument/detector/"
DATA, KEY, ANGLE = DETECTOR + "data", DETECTOR + "image_key", "sample/rotation_angle"


def save(path, changes=None, entry="entry"):
    """Adds an entry. A member is a value, (value, attributes), or None to leave it out."""
    members = {"definition": "NXtomo", DATA: FRAMES, KEY: KEYS, ANGLE: (DEGREES, {"units": "deg"})}
    with h5py.File(path, "a") as file:
        for name, member in (members | (changes or {})).items():
            value, attributes = member if isinstance(member, tuple) else (member, {})
            if value is not None:
                file[f"{entry}/{name}"] = value
            for attribute, text in attributes.items():
                file[f"{entry}/{name}"].attrs[attribute] = text
    return path


def check_scan(path, keys=KEYS, **request):
    reply = check_reads(path, FRAMES[keys == 0], **request)
    np.testing.assert_array_equal(reply["flats"], FRAMES[keys == 1])
    np.testing.assert_array_equal(reply["darks"], FRAMES[keys == 2])
    np.testing.assert_allclose(reply["angles"], np.radians(DEGREES[keys == 0]))
    return reply


def until(end):
    return np.where(np.arange(len(KEYS)) < end, KEYS, 3)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {KEY: KEYS.astype(">f4"), "definition": np.array([b"NXtomo"])},
        {KEY: KEYS[:, None].astype("u1"), "definition": None},
        {DATA: None, ANGLE: None, "data/data": FRAMES, "data/rotation_angle": DEGREES},
        {ANGLE: DEGREES[KEYS == 0]},
        {ANGLE: np.where(KEYS == 0, DEGREES, np.nan)},
        {ANGLE: (np.radians(DEGREES), {"units": "rad"})},
        {ANGLE: (np.radians(DEGREES), {"units": "degree"})},
        {ANGLE: (DEGREES, {"units": "rad"})},
        {ANGLE: np.radians(DEGREES)},
    ],
    ids=range(10),
)
def test_forms_of_one_scan(tmp_path, changes):
    reply = check_scan(save(tmp_path / "a.nxs", changes, "entry1/tomo"))
    assert "2 darks, 2 flats, 3 projections, 1 unused frame, 1 projection, 1 flat" in reply["notes"]


def test_alignment_views_are_dropped(tmp_path):
    control = np.where(np.isin(np.arange(len(KEYS)), [13, 14]), -1, KEYS)
    check_scan(save(tmp_path / "a.nxs", {KEY + "_control": control}), control)


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({KEY: KEYS + 0.5}, "frame 0 with 2.5"),
        ({KEY: KEYS * 2}, "frame 0 with 4"),
        ({KEY: None}, "--key-dataset"),
        ({KEY: 0 * KEYS + 3}, "no projection"),
        ({DATA: FRAMES[0]}, "[frame][row][column]"),
        ({DATA: 0 * FRAMES}, "only zeros"),
        ({ANGLE: h5py.ExternalLink("motors.h5", "angle")}, "motors.h5, which is missing"),
    ],
    ids=range(7),
)
def test_bad_scans(tmp_path, changes, saying):
    assert saying in refusal(save(tmp_path / "a.nxs", changes))


@pytest.mark.parametrize(
    ("members", "pixel"),
    [
        ({DETECTOR + "x_pixel_size": (6.5e-6, {"unit": "m"})}, [0.0065]),
        ({DETECTOR + "x_pixel_size": (6.5, {"units": "m"})}, None),
        ({DETECTOR + "x_pixel_size": (np.nan, {"units": "mm"})}, None),
        ({DETECTOR + "x_pixel_size": ("text", {"units": "mm"})}, None),
        ({DETECTOR + "x_pixel_size": 6.5}, None),
        (
            {
                DETECTOR + "x_pixel_size": (6.5, {"units": "um"}),
                "sample/x_pixel_size": (650, {"units": "nm"}),
                "sample/y_pixel_size": (1.3, {"units": "micron"}),
            },
            [0.00065, 0.0013],
        ),
    ],
    ids=range(6),
)
def test_pixel_size(tmp_path, members, pixel):
    reply = read(save(tmp_path / "a.nxs", members))
    if pixel:
        assert [float(it) for it in reply["settings"]["pixel"].split(",")] == approx(pixel)
    else:
        assert reply["settings"] == {} and "x_pixel_size" in reply["notes"]


@pytest.mark.parametrize(
    ("energy", "distance", "settings"),
    [
        ((19000, "eV"), (0.25, "m"), {"energy": "19", "distance": "250"}),
        (([53.5], "keV"), (80, "millimetres"), {"energy": "53.5", "distance": "80"}),
        ((3, "GeV"), (np.nan, "mm"), {}),
        ((19000, "keV"), (-5, "mm"), {}),
        ((19, ""), ("text", "mm"), {}),
    ],
)
def test_energy_and_distance(tmp_path, energy, distance, settings):
    stated = {"instrument/monochromator/energy": energy, DETECTOR + "distance": distance}
    members = {name: (value, {"units": unit}) for name, (value, unit) in stated.items()}
    with h5py.File(tmp_path / "master.nxs", "w") as file:
        file["entry"] = h5py.ExternalLink(save(tmp_path / "a.nxs", members).name, "entry")
    with h5py.File(tmp_path / "dxchange.h5", "w") as file:
        file["exchange/data"] = FRAMES
        file["measurement"] = h5py.ExternalLink("a.nxs", "entry")
    for name in ("a.nxs", "master.nxs", "dxchange.h5"):
        assert read(tmp_path / name)["settings"] == settings


def test_several_entries(tmp_path):
    path = save(tmp_path / "a.nxs", {DATA: FRAMES[::-1]}, "one")
    save(path, entry="two/tomo")
    with h5py.File(path, "a") as file:
        file["two/definition"] = "NXtomo"
        file["same"] = h5py.SoftLink("/one")
    assert refusal(path).endswith("--dataset one of /one, /two/tomo")
    assert "/one, /two/tomo" in refusal(path, dataset="three")
    for name in ("two", "/two/tomo/"):
        check_scan(path, dataset=name)


def test_entries_in_other_files(tmp_path):
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        for name in ("entry0", "entry1"):
            file[name] = h5py.ExternalLink(save(tmp_path / f"{name}.nx").name, "entry")
    (tmp_path / "entry0.nx").unlink()
    assert "/entry0, /entry1" in refusal(tmp_path / "a.nxs")
    assert "entry0.nx, which is missing" in refusal(tmp_path / "a.nxs", dataset="entry0")
    check_scan(tmp_path / "a.nxs", dataset="entry1")


def save_frames(path, frames, **options):
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file.create_dataset("frames", data=frames, compression="gzip", shuffle=True, **options)


def test_relative_soft_link_to_another_file(tmp_path):
    save_frames(tmp_path / "raw/b.h5", FRAMES, chunks=(4, 4, 7))
    links = {DATA: h5py.SoftLink("raw"), DETECTOR + "raw": h5py.ExternalLink("raw/b.h5", "frames")}
    check_scan(save(tmp_path / "a.nxs", links))
    (tmp_path / "raw/b.h5").unlink()
    assert "raw/b.h5, which is missing" in refusal(tmp_path / "a.nxs")


def save_virtual(folder, fill=0):
    layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
    for name, part in (("b", slice(5)), ("c", slice(5, None))):
        save_frames(folder / f"raw/{name}.h5", FRAMES[part])
        layout[part] = h5py.VirtualSource(f"./raw/{name}.h5", "frames", FRAMES[part].shape)
    with h5py.File(save(folder / "a.nxs", {DATA: None}), "a") as file:
        file.create_virtual_dataset("entry/" + DATA, layout, fillvalue=fill)
    return folder / "a.nxs"


def test_virtual_frames(tmp_path):
    path, link = save_virtual(tmp_path), tmp_path / "elsewhere/link.nxs"
    link.parent.mkdir()
    link.symlink_to(path)
    check_scan(path)
    check_scan(link)
    (tmp_path / "raw/c.h5").unlink()
    assert "raw/c.h5, which is missing" in refusal(path)


def test_virtual_source_cut_short(tmp_path):
    path = save_virtual(tmp_path, fill=7)
    save_frames(tmp_path / "raw/b.h5", FRAMES[:3])
    assert "raw/b.h5 than that holds" in refusal(path)
    with h5py.File(tmp_path / "raw/b.h5", "w") as file:
        file.create_dataset("frames", FRAMES[:5].shape, "u2")
    assert f"only {100 * (len(FRAMES) - 5) // len(FRAMES)}%" in read(path)["notes"]


def test_frames_that_were_never_written(tmp_path):
    with h5py.File(tmp_path / "b.h5", "w") as file:
        frames = file.create_dataset("frames", (13, 6, 20), "u2", chunks=(1, 6, 20))
        frames[:5], frames[6:] = FRAMES[:5], FRAMES[6:13]
    layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
    layout[:13] = h5py.VirtualSource("b.h5", "frames", (13, 6, 20))
    with h5py.File(save(tmp_path / "a.nxs", {DATA: None}), "a") as file:
        file.create_virtual_dataset("entry/" + DATA, layout, fillvalue=65535)
    keys = until(13)
    keys[5] = 3
    check_scan(tmp_path / "a.nxs", keys)


def test_linked_file_that_is_there_but_does_not_open(tmp_path):
    linked = save(tmp_path / "b.nxs", {DATA: h5py.ExternalLink("raw/c.h5", "frames")})
    virtual = save_virtual(tmp_path)
    truncate(tmp_path / "raw/c.h5")
    for path in (linked, virtual):
        with pytest.raises(Refused, match=r"raw/c\.h5 is a truncated, damaged or locked"):
            read(path)


def test_unlimited_virtual_frames(tmp_path):
    save_frames(tmp_path / "b.h5", FRAMES, maxshape=(None, 6, 20))
    shape = {"shape": (1, 6, 20), "maxshape": (None, 6, 20)}
    layout, endless = h5py.VirtualLayout(dtype="u2", **shape), slice(h5py.h5s.UNLIMITED)
    layout[endless] = h5py.VirtualSource("b.h5", "frames", **shape)[endless]
    with h5py.File(save(tmp_path / "a.nxs", {DATA: None}), "a") as file:
        file.create_virtual_dataset("entry/" + DATA, layout)
    check_scan(tmp_path / "a.nxs")


@pytest.mark.parametrize(
    "changes",
    [
        {DATA: FRAMES[:13]},
        {KEY: KEYS[:13]},
        {KEY: np.where(until(13) == 3, np.nan, KEYS)},
        {DATA: FRAMES[:15], KEY: KEYS[:14], ANGLE: DEGREES[:13]},
        {DATA: np.concatenate([FRAMES[:13], 0 * FRAMES[13:]])},
    ],
    ids=range(5),
)
def test_stopped_scan(tmp_path, changes):
    check_scan(save(tmp_path / "a.nxs", changes), until(13))


@pytest.mark.parametrize(
    ("name", "pixels", "series", "ends"),
    [
        ("24888", "pco1-24888.hdf", [5, 5, 91, 5, 5], [-89.1, 90.9]),
        ("112482", "pco1-112482.hdf", [50, 50, 3601, 50, 0], [0, 360.015]),
    ],
)
def test_diamond_files_without_their_pixels(tmp_path, name, pixels, series, ends):
    path = shutil.copy(real_scan(f"dls-nexus-layouts/{name}.nxs"), tmp_path)
    assert f"{pixels}, which is missing" in refusal(path)
    frames, keys = noise((sum(series), 2, 4)), np.repeat([2, 1, 0, 1, 2], series)
    with h5py.File(tmp_path / pixels, "w") as file:
        file["entry/" + DATA] = frames
    reply = read(path)
    for key, role in enumerate(("data", "flats", "darks")):
        np.testing.assert_array_equal(reply[role], frames[keys == key])
    assert np.degrees(reply["angles"])[[0, -1]] == approx(ends, abs=1e-3)
    assert reply["settings"] == {}


def test_diamond_file_without_nxtomo_group():
    reply = read(real_scan("dls-nexus-layouts/k11-18014.nxs"))
    data, flats, darks = (reply[role].astype(float) for role in ("data", "flats", "darks"))
    assert [len(data), len(flats), len(darks)] == [3001, 100, 100]
    assert [data.mean(), flats.mean()] == approx([38313.9, 45317.3], abs=0.05)
    assert darks.mean() == approx(99.22, abs=0.005)
    flat, dark = flats.mean(0), darks.mean(0)
    assert -np.log((data - dark) / (flat - dark)).mean() == approx(0.17577, abs=1e-5)
    degrees = np.degrees(reply["angles"])
    assert degrees[[0, -1]] == approx([89.9951, 269.9946], abs=1e-4)
    assert [np.diff(degrees).min(), np.diff(degrees).max()] == approx([0.0574, 0.0612], abs=1e-4)


def test_a_value_may_be_repeated_for_each_frame(tmp_path):
    same = {DETECTOR + "x_pixel_size": (np.full(len(KEYS), 2.0), {"units": "um"})}
    assert float(read(save(tmp_path / "a.nxs", same))["settings"]["pixel"]) == approx(0.002)
    moving = {DETECTOR + "distance": (np.arange(1.0, 18), {"units": "mm"})}
    assert "distance" not in read(save(tmp_path / "b.nxs", moving))["settings"]


def test_milliradians(tmp_path):
    check_scan(save(tmp_path / "a.nxs", {ANGLE: (1000 * np.radians(DEGREES), {"units": "mrad"})}))
