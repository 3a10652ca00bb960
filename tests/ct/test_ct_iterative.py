"""The iterative methods of `ct`: their values, their flags and their limits."""

import os
import pty
import re

import numpy as np
import pytest
from ct_support import MU, THREE, Scan, assert_discs, counts_of, relative, within
from PIL import Image
from pytest import approx

METHODS = ["sirt", "sart", "cgls", "mlem", "tv", "mbir"]
SMALL = Scan("flat", columns=48, pixel=3, views=60, stop=360, offset=1.3)
DISC = [(0, 0, 24, MU)]


@pytest.mark.parametrize("method", METHODS)
def test_counts_of_a_disc(reconstruct, device, method):
    counts = counts_of(SMALL.project(DISC), 60000, seed=1) + 100
    counts[7, 20] = 0
    result = reconstruct(counts, SMALL, flats=60100, darks=100, method=method, device=device)
    assert result.image[within(result.image, SMALL.voxel, 17)].mean() == approx(MU, rel=0.02)
    assert (result.image.min() >= 0) == (method != "cgls")
    assert result.summary["repaired"] == 1
    assert result.summary["precision"] == ("exact" if method == "cgls" else "fast")
    assert 1 < result.summary["iterations-done"] <= result.summary["iterations"]
    assert 0 < result.summary["residual"] < 0.03


def test_a_region_of_a_larger_object(reconstruct, device):
    scan = Scan(columns=96, pixel=0.7, views=90)
    flags = {"method": "sart", "size": 36, "volume_center": "10,4", "device": device}
    image = reconstruct(scan.project(THREE), scan, **flags).image
    assert_discs(image, scan.voxel, [(2, 2, 9, 0.02)], tolerance=0.01)


def test_an_object_wider_than_the_detector(reconstruct):
    result = reconstruct(SMALL.project([(0, 0, 46, MU)]), SMALL, method="sart")
    assert "--object-width" in result.notes
    assert result.image[within(result.image, SMALL.voxel, 25)].mean() == approx(MU, rel=0.1)


def test_why_it_stops(reconstruct, device):
    def run(**flags):
        return reconstruct(SMALL.project(THREE), SMALL, method="cgls", device=device, **flags)

    loose, full = run(tolerance=0.2).summary, run(tolerance=0, iterations=25).summary
    assert (loose["stopped-by"], full["stopped-by"]) == ("tolerance", "iterations")
    assert loose["iterations-done"] < full["iterations-done"] == 25
    assert loose["residual"] > full["residual"]
    bounded = run(nonnegative="yes")
    assert bounded.image.min() == 0
    assert bounded.summary["residual"] < 2 * full["residual"]


def test_tv_weight_is_the_one_reported(reconstruct):
    noisy = SMALL.project(DISC) + np.random.default_rng(1).normal(0, 0.03, (60, 48))
    default = reconstruct(noisy, SMALL, method="tv")
    weight = default.summary["tv-weight"]
    given, none = (reconstruct(noisy, SMALL, method="tv", tv_weight=it).image for it in (weight, 0))
    inside = within(given, SMALL.voxel, 17)
    assert relative(given, default.image) < 1e-5
    assert given[inside].std() < 0.2 * none[inside].std()


@pytest.mark.parametrize("method", ["cgls", "tv"])
def test_slabs_change_nothing(reconstruct, device, method):
    rows = SMALL.rows(40) * np.linspace(1, 3, 40)[:, None]
    flags = {"method": method, "device": device, "precision": "exact", "iterations": 12}
    whole = reconstruct(rows, SMALL, **flags)
    part = reconstruct(rows, SMALL, slices="29:34", **flags)
    assert part.summary["tv-weight"] == approx(whole.summary["tv-weight"])
    assert relative(part.image, whole.image[29:34]) < 1e-3


def test_memory(tomolith, save, tmp_path):
    scan = Scan(columns=256, views=24)
    flags = scan.flags() | {"method": "sirt", "iterations": 1, "device": "cpu", "threads": 2}
    name = save(scan.rows(40))
    tomolith.run("ct", name, output="whole.npy", **flags)
    assert tomolith.peak_bytes("ct", name, output="slabs.npy", memory="32M", **flags) < 32 << 20
    assert relative(np.load(tmp_path / "slabs.npy"), np.load(tmp_path / "whole.npy")) < 1e-5
    flags |= {"memory": "32M", "voxel": 0.05, "size": 256, "output": "none.npy"}
    tomolith.refuses("ct", name, status=1, saying=["2560 x 2560", "--memory"], **flags)


def test_outputs(tomolith, reconstruct, tmp_path):
    flags = {"method": "sart", "hounsfield": MU, "preview": "preview.png"}
    image = reconstruct(SMALL.project(DISC), SMALL, **flags).image
    assert image[within(image, SMALL.voxel, 17)].mean() == approx(0, abs=20)
    said = tomolith.run("ct", "scan.npy", output="slice.png", method="tv", **SMALL.flags()).stderr
    assert "method    tv with weight" in said
    assert "stopped by --" in said
    for name in ("preview.png", "slice.png"):
        picture = np.array(Image.open(tmp_path / name))
        assert picture[24, 24] > picture[0, 0]


def test_progress_shows_the_residual_until_interrupted(tomolith, save):
    flags = SMALL.flags() | {"method": "sirt", "iterations": 10**6, "tolerance": 0}
    line = tomolith.command("ct", save(SMALL.rows(4)), output="volume.npy", **flags)
    ours, theirs = pty.openpty()
    with tomolith.start(line, stderr=theirs) as process:
        os.close(theirs)
        try:
            seen = b""
            while b"residual 0." not in seen and len(seen) < 4000:
                seen += os.read(ours, 200)
        finally:
            process.terminate()
    os.close(ours)
    assert b", iteration " in seen
    assert list(tomolith.files()) == ["scan.npy"]


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"iterations": 5}, "--iterations"),
        ({"method": "sirt", "subsets": 4}, "--subsets"),
        ({"method": "cgls", "tv_weight": 1}, "--tv-weight"),
        ({"method": "sirt", "filter": "hann"}, "--filter"),
        ({"method": "mlem", "nonnegative": "no"}, "--nonnegative"),
        ({"method": "tv", "tv_weight": -1}, "negative"),
        ({"method": "sart", "subsets": 61}, "60 views"),
    ],
)
def test_flags_that_do_not_fit(tomolith, save, flags, saying):
    flags = SMALL.flags() | flags | {"output": "volume.npy"}
    tomolith.refuses("ct", save(SMALL.project(DISC)), status=2, saying=[saying], **flags)


def test_a_cone_keeps_to_the_memory_that_it_asks_for(tomolith):
    scan = {"geometry": "cone", "source_axis": 300, "source_detector": 600, "angles": "0:360"}
    tomolith.run("simulate", "ct", shape="12,128,128", phantom="balls", output="scan.h5", **scan)
    flags = {"method": "sirt", "iterations": 1, "device": "cpu", "threads": 2, "center": 63.5}
    said = tomolith.run("ct", "scan.h5", output="v.npy", memory="30M", status=1, **flags).stderr
    needed = int(re.search(r"needs --memory (\d+)M", said)[1])
    peak = tomolith.peak_bytes("ct", "scan.h5", output="v.npy", memory=f"{needed}M", **flags)
    assert needed << 19 < peak < needed << 20
