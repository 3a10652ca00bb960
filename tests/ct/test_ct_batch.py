"""Several inputs in one call."""

import json

import numpy as np
import pytest
from ct_support import PARALLEL

SMALL = PARALLEL.but(columns=48, pixel=1.4, views=60)


@pytest.fixture
def scans(save):
    """The second shares the first one's axis, the third does not, and the fourth has more rows."""
    rows = SMALL.rows(5)
    arrays = [rows, 2 * rows[:, ::-1], SMALL.but(offset=2).rows(5), SMALL.rows(6)]
    return [save(array, f"s{i}.npy") for i, array in enumerate(arrays)]


@pytest.mark.parametrize(
    "flags", [{"output_type": "u8"}, {"rings": True}, {"method": "tv", "iterations": 2}]
)
def test_each_is_as_if_alone(tomolith, tmp_path, scans, device, flags):
    flags = flags | {"device": device, "pixel": 1.4, "slab": 2, "tune": "never"}
    summary = tomolith.summary("ct", *scans, output="out/{name}.npy", **flags)
    assert summary["failed"] == 0
    assert [it["input"] for it in summary["scans"]] == scans
    assert [it["plan"] for it in summary["scans"]][2:] == ["adapted", "new"]
    for name, among in zip(scans, summary["scans"], strict=True):
        alone = tomolith.summary("ct", name, output="alone.npy", force=True, **flags)
        assert np.array_equal(np.load(tmp_path / "out" / name), np.load(tmp_path / "alone.npy"))
        for key in ("center", "repaired", "range", "tv-weight", "kernel", "notes", "warnings"):
            assert among[key] == alone[key]


def test_one_geometry_keeps_its_plan(tomolith, tmp_path, scans, device):
    flags = SMALL.flags() | {"device": device, "object_width": 1}
    summary = tomolith.summary("ct", *scans[:2], output="{name}_v.npy", **flags)
    assert [it["plan"] for it in summary["scans"]] == ["new", "reused"]
    first, second = (np.load(tmp_path / f"s{i}_v.npy") for i in range(2))
    assert np.allclose(second, 2 * first[::-1], atol=1e-6)


def test_a_bad_scan_does_not_stop_the_rest(tomolith, tmp_path, scans):
    (tmp_path / "cut.npy").write_bytes((tmp_path / "s0.npy").read_bytes()[:999])
    names = ["cut.npy", scans[0], "absent.h5", scans[1]]
    done = tomolith.run("ct", *names, output="out/", preview="{name}.png", json=True, status=1)
    summary = json.loads(done.stdout)
    assert summary["failed"] == 2
    assert ["error" in it for it in summary["scans"]] == [True, False, True, False]
    assert sorted(it.name for it in (tmp_path / "out").iterdir()) == ["s0.tif", "s1.tif"]
    assert sorted(it.name for it in tmp_path.glob("*.png")) == ["s0.png", "s1.png"]
    assert "failed    absent.h5" in done.stderr
    assert done.stderr.endswith("tomolith: 2 of the 4 inputs failed\n")


def test_resume_passes_over_finished_scans(tomolith, tmp_path, scans):
    tomolith.run("ct", *scans[:2], output="{name}.h5")
    before = tomolith.files()
    tomolith.run("ct", *scans[:3], output="{name}.h5", resume=True)
    after = tomolith.files()
    assert after.pop("s2.h5")
    assert after == before


def test_outputs_must_differ_and_spare_every_input(tomolith, tmp_path, scans, save):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        save(SMALL.rows(2), f"{folder}/scan.npy")
    twins = ("ct", "a/scan.npy", "b/scan.npy")
    tomolith.refuses(*twins, output="v.npy", status=2, saying=["{name}", "-o"])
    tomolith.refuses(*twins, output="{name}.tif", status=2, saying=["both", "{folder}"])
    tomolith.refuses(*twins, output="{folder}.tif", preview="p.png", status=2, saying=["--preview"])
    other = save(SMALL.rows(2), "s0_2.npy")
    flags = {"output": "{name}_2.npy", "force": True}
    tomolith.refuses("ct", "s0.npy", other, **flags, status=2, saying=["s0_2.npy is an input"])
    tomolith.run(*twins, output="{folder}-{name}.tif")
    assert sorted(it.name for it in tmp_path.glob("*.tif")) == ["a-scan.tif", "b-scan.tif"]


def test_a_pattern_may_list_earlier_outputs(tomolith, tmp_path, scans):
    tomolith.run("ct", *scans[:2], output="{name}_v.npy")
    everything = sorted(it.name for it in tmp_path.glob("*.npy"))
    summary = tomolith.summary("ct", *everything, output="{name}_v.npy", resume=True)
    assert [it["input"] for it in summary["scans"]] == scans
    assert [it["already-complete"] for it in summary["scans"]] == [True, True, False, False]


def test_folders_are_made_for_one_input_too(tomolith, tmp_path, scans):
    flags = {"output": "deep/{name}/v.h5", "preview": "{name}.png"}
    tomolith.run("ct", scans[0], **flags)
    assert (tmp_path / "deep/s0/v.h5").is_file()
    (tmp_path / "s0.png").unlink()
    tomolith.refuses("ct", scans[0], **flags, resume=True, status=1, saying=["s0.png is gone"])
    tomolith.run("ct", scans[0], output="v.h5", preview="pictures/{name}.png")
    assert (tmp_path / "pictures/s0.png").is_file()
