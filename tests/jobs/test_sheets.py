"""The sheets of --sweep and --preview-planes, and the gray window of a volume's pictures."""

import json
import os

import numpy as np
import pytest
from jobs_support import assert_same, leftovers
from PIL import Image

GAP, LABEL = 4, 14  # pixels, for panels under 300 wide


def cells(path, across, down=1):
    """Each has its label on top."""
    with Image.open(path) as picture:
        sheet = np.array(picture, float)[GAP:, GAP:]
    parts = [cell for row in np.split(sheet, down) for cell in np.split(row, across, 1)]
    return [cell[:-GAP, :-GAP] for cell in parts]


def assert_shows(cell, image, window):
    shown = cell[LABEL:][: len(image), : image.shape[1]]
    wanted = np.clip(256 * (image - window[0]) / (window[1] - window[0]), 0, 255)
    assert abs(shown - wanted).max() < 2.5


@pytest.fixture
def scan(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", shape="90,5,64", center=33, noise=True)
    return "s.h5"


@pytest.mark.parametrize(
    ("sweep", "values", "flags"),
    [
        ("center=31,33,34.5,36", ["31", "33", "34.5", "36"], {"center": 20}),
        ("--center = 31.5:34.5:0.75", ["31.5", "32.25", "33", "33.75"], {"slices": "0:2"}),
        ("filter=ramp, hann,parzen,cosine,", ["ramp", "hann", "parzen", "cosine"], {}),
        ("beam-hardening=1,0/1,0.1/1,0.2/2,0", ["1,0", "1,0.1", "1,0.2", "2,0"], {}),
        ("bin=1,2,3,4", ["1", "2", "3", "4"], {"hounsfield": 0.02}),
        ("iterations=1:5:1", ["1", "2", "3", "4"], {"method": "sirt"}),
    ],
)
def test_each_panel_is_the_slice_that_ct_gives(tomolith, tmp_path, scan, sweep, values, flags):
    summary = tomolith.summary("ct", scan, sweep=sweep, output="sheet.png", **flags)
    name = summary["sweep"]["flag"]
    assert summary["sweep"]["values"] == values
    panels = cells(tmp_path / "sheet.png", 2, 2)
    for cell, value in zip(panels, values, strict=True):
        tomolith.run("ct", scan, output="v.npy", force=True, **flags | {name: value})
        volume = np.load(tmp_path / "v.npy")
        assert_shows(cell, volume[len(volume) // 2], summary["window"])
    assert len({cell[:LABEL].tobytes() for cell in panels}) == 4
    with Image.open(tmp_path / "sheet.png") as picture:
        assert json.loads(picture.text["tomolith"])["sweep"] == summary["sweep"]


@pytest.mark.parametrize("flags", [{}, {"range": "20:70"}])
def test_a_sweep_of_oct_shows_the_middle_bscan(tomolith, tmp_path, flags):
    tomolith.run("simulate", "oct", output="o.npy", samples=128, ascans=150, bscans=3)
    summary = tomolith.summary("oct", "o.npy", sweep="dispersion=-20,30", output="s.png", **flags)
    assert not flags or summary["window"] == [20, 70]
    for cell, value in zip(cells(tmp_path / "s.png", 2), [-20, 30], strict=True):
        tomolith.run("oct", "o.npy", dispersion=value, output="b.npy", force=True)
        assert_shows(cell, np.load(tmp_path / "b.npy")[1], summary["window"])


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"sweep": "center"}, "center=290,295,300"),
        ({"sweep": "centre=1,2"}, "no flag --centre"),
        ({"sweep": "output=a.png,b.png"}, "not --output"),
        ({"sweep": "center=31,x"}, "'x'"),
        ({"sweep": "center=49:51"}, "START:STOP:STEP"),
        ({"sweep": "center="}, "1 to 100 values"),
        ({"sweep": "center=0:1e9:1"}, "1 to 100 values"),
        ({"sweep": "center=3:1:0"}, "1 to 100 values"),
        ({"sweep": "beam-hardening=1,0.1"}, "1,0.1/1,0.2"),
        ({"sweep": "bin=1,99"}, "with bin=99"),
        ({"sweep": "center=1,2", "output": "v.tif"}, "end its name in .png"),
        ({"sweep": "center=1,2", "preview": "p.png"}, "--preview"),
        ({"preview_planes": 3}, "needs --preview"),
        ({"preview_planes": 3, "preview": "p.png"}, "needs the volume"),
    ],
)
def test_refusals(tomolith, scan, flags, saying):
    tomolith.refuses("ct", scan, status=2, saying=[saying], **{"output": "a.png"} | flags)


def test_a_second_sweep_is_not_dropped(tomolith, scan):
    twice = ("--sweep=center=1,2", "--sweep=lean=0,1")
    tomolith.refuses("ct", scan, *twice, output="a.png", status=2, saying="--sweep once")


def test_a_sweep_takes_no_pipe_and_spares_a_picture(tomolith, tmp_path, scan):
    os.mkfifo(tmp_path / "pipe")
    flags = {"sweep": "dispersion=1,2", "samples": 64, "output": "a.png"}
    tomolith.refuses("oct", "pipe", status=2, saying=["finished file"], **flags)
    (tmp_path / "a.png").write_text("mine")
    tomolith.refuses("ct", scan, sweep="center=1,2", output="a.png", status=1, saying=["--force"])


def project(tomolith, body, pin, squared=0.008):
    """An ellipsoid with a pin in it, in slices that are two voxels high."""
    z, y, x = np.ogrid[-1:1:21j, -1:1:64j, -1:1:64j]
    volume = body * (x * x / 0.7 + y * y / 0.5 + z * z < 1)
    volume = volume + pin * ((x - 0.3) ** 2 + y * y + (z / 6) ** 2 < squared)
    np.save(tomolith.folder / "truth.npy", volume.astype(np.float32))
    flags = {"voxel": 1, "slice_spacing": 2, "pixel": "1,2", "shape": "180,21,64"}
    tomolith.run("project", "truth.npy", output="p.h5", **flags)


@pytest.mark.parametrize("stored", ["f32", "u8"])
def test_three_planes_cross_at_the_middle(tomolith, tmp_path, stored):
    project(tomolith, 0.02, 0.03)
    flags = {"output": "v.npy", "size": "80x60", "slab": 4, "output_type": stored}
    tomolith.run("ct", "p.h5", preview="p.png", preview_planes=3, **flags)
    volume = np.load(tmp_path / "v.npy").astype(float)
    planes = [volume[10], volume[:, 30].repeat(2, 0), volume[:, :, 40].repeat(2, 0)]
    values = np.concatenate([volume[10], volume[:, 30], volume[:, :, 40]], None)
    for cell, plane in zip(cells(tmp_path / "p.png", 3), planes, strict=True):
        assert_shows(cell, plane, np.quantile(values, [0.001, 0.999], method="nearest"))


@pytest.mark.parametrize(
    "flags", [{}, {"hounsfield": 0.02, "output_type": "i16"}, {"preview_planes": 3}]
)
def test_metal_leaves_the_body_gray(tomolith, tmp_path, flags):
    project(tomolith, 0.02, 0.6)
    tomolith.run("ct", "p.h5", output="v.npy", preview="p.png", **flags)
    with Image.open(tmp_path / "p.png") as picture:
        gray = np.array(picture)
    if "preview_planes" in flags:
        gray = gray[GAP + LABEL :, GAP:]
    assert 80 < np.median(gray[26:38, 12:24]) < 130
    assert gray[32, 41] == 255
    assert np.median(gray[:6, 24:40]) < 40


@pytest.mark.parametrize(("body", "squared"), [(0, 0.008), (0.05, 0.09)], ids=["in air", "large"])
def test_what_is_the_object_itself_is_not_taken_for_metal(tomolith, tmp_path, body, squared):
    project(tomolith, body, 0.6, squared)
    tomolith.run("ct", "p.h5", output="v.npy", preview="p.png")
    with Image.open(tmp_path / "p.png") as picture:
        assert float(picture.text["window"].split(":")[1]) > 0.5


def test_three_planes_of_a_series_are_those_of_its_middle_volume(tomolith, tmp_path):
    tomolith.run("simulate", "ct", output="t.h5", shape="270,9,48", angles="0:540", noise=True)
    flags = {"series": 90, "preview_planes": 3, "slab": 4}
    tomolith.run("ct", "t.h5", output="all.npy", preview="all.png", **flags)
    tomolith.run("ct", "t.h5", output="one.npy", preview="one.png", time_point=1, **flags)
    assert np.array_equal(cells(tmp_path / "all.png", 3), cells(tmp_path / "one.png", 3))


def test_three_planes_outlast_an_interruption(ct, tmp_path):
    ct.flags["preview_planes"] = 3
    ct.summary("whole.npy", preview="whole.png")
    ct.interrupt("out.npy", 32, preview="out.png")
    assert ct.summary("out.npy", preview="out.png", resume=True)["resumed"] >= 32
    assert_same(tmp_path / "out.png", tmp_path / "whole.png")
    assert leftovers(tmp_path) == []


def test_ranks_share_the_three_planes(ct, mpirun, tmp_path):
    ct.flags["preview_planes"] = 3
    ct.summary("whole.npy", preview="whole.png")
    mpirun(*2 * [ct.line("out.npy", preview="out.png")])
    assert_same(tmp_path / "out.png", tmp_path / "whole.png")
