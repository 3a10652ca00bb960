"""What the first look finds in a helix, and the flags and files that describe one."""

import h5py
import numpy as np
import pytest
from helix_support import BODY, DEGREES, HELIX, SPOT_FLAG, SPOTS, helix


@pytest.fixture
def look(tomolith, save):
    return lambda scan, **flags: tomolith.summary("info", save(scan), **HELIX | flags)


@pytest.mark.parametrize(
    ("made", "flags"),
    [
        ({"center": 33.8}, {}),
        ({"center": 31.75, "curved": True}, {"detector": "curved"}),
        (
            {"center": 31.25, "curved": True, "spots": SPOTS},
            {"detector": "curved", "spot_shifts": SPOT_FLAG},
        ),
        ({"center": 30.1, "spots": SPOTS, "rise": 0}, {"helix": None, "spot_shifts": SPOT_FLAG}),
        ({"center": 12.3}, {}),
        ({"center": 33.8, "rise": -18}, {"helix": -18}),
        ({"center": 30.1, "body": [(0.02, (0, 0, 0), (60, 50, 1e4)), *BODY[1:]]}, {}),
        ({"center": 33.8, "body": [(0.02, (0, 0, 0), (24, 20, 1e4)), *BODY[1:]]}, {"bin": 2}),
    ],
    ids=["flat", "quarter", "flying", "flying circle", "offset", "fast", "wide", "symmetric"],
)
def test_the_axis(look, made, flags):
    found = look(helix(**made), **flags)
    assert found["center"] == pytest.approx(made["center"], abs=0.08)
    assert not (found["warnings"] or found["angles-negated"] or found["table-reversed"])


def test_angles_that_start_again_in_each_turn(look, tmp_path):
    np.savetxt(tmp_path / "angles.txt", DEGREES % 360)
    scan = helix(center=33.8)
    listed, ranged = look(scan, angles="angles.txt"), look(scan)
    for key in ("scan-kind", "center", "slice-count", "volume-center"):
        assert listed[key] == ranged[key]


def test_a_found_offset_shortens_the_volume(look):
    scan = helix(center=12.3)
    found, given = look(scan), look(scan, center=12.3)
    assert found["slice-count"] == given["slice-count"] < look(helix())["slice-count"]


def test_stated_shifts_are_mirrored_with_the_columns(tomolith):
    flags = HELIX | {"spot_shifts": "3,0,0/-2,0,0", "shape": "240,12,64", "center": 30.25}
    tomolith.run("simulate", "ct", **flags, phantom="balls", output="scan.h5")
    plain = tomolith.summary("info", "scan.h5", center="auto")
    flipped = tomolith.summary("info", "scan.h5", center="auto", flip_columns=True)
    assert flipped["angles-negated"] and not flipped["table-reversed"]
    assert flipped["center"] == pytest.approx(63 - 30.25, abs=0.08)
    assert flipped["mismatch"] == pytest.approx(plain["mismatch"], rel=0.05)


def test_the_axis_in_noisy_counts(look):
    counts = np.random.default_rng(1).poisson(1000 * np.exp(-helix(center=31.75))).astype("u2")
    assert look(counts)["center"] == pytest.approx(31.75, abs=0.08)


@pytest.mark.parametrize("center", ["auto", 31.5])
@pytest.mark.parametrize(("turn", "table"), [(-1, 1), (1, -1), (-1, -1)])
def test_wrong_senses_are_mended(look, turn, table, center):
    found = look(helix(degrees=turn * DEGREES, rise=12 * turn * table), center=center)
    assert (found["angles-negated"], found["table-reversed"]) == (turn < 0, table < 0)
    assert found["helix"] == 12 * turn * table


def test_a_mended_table_gives_the_volume_of_the_right_one(reconstruct):
    scan, flags = helix(rise=-12), HELIX | {"method": "sart", "iterations": 1, "voxel": 3}
    mended = reconstruct(scan, **flags)
    assert "the other way" in mended.notes
    assert mended.image == pytest.approx(
        reconstruct(scan, **flags | {"helix": -12}).image, abs=1e-5
    )


def test_a_stated_table_that_the_rays_contradict_is_refused(tomolith, tmp_path):
    tomolith.run("simulate", "ct", **HELIX, shape="240,12,64", output="scan.h5")
    with h5py.File(tmp_path / "scan.h5", "r+") as file:
        file["exchange/data"][:] = helix(rise=-12)
    tomolith.refuses("ct", "scan.h5", output="volume.npy", status=1, saying=["upside down"])


def test_an_axis_that_no_rays_show_is_not_guessed(tomolith, save):
    scan = save(helix(rise=40))
    tomolith.refuses(
        "ct", scan, **HELIX | {"helix": 40}, output="v.npy", status=1, saying=["--center"]
    )


@pytest.mark.parametrize("repeats", [1, 4], ids=["short", "long"])
def test_blank_views_go_and_the_end_of_an_object_stays(look, repeats):
    """A dense rod with a flat end darkens the level rows from one view to the next."""
    scan = helix().repeat(repeats, 0)
    heights = 24 * (np.arange(len(scan)) / len(scan) - 0.5)
    rod = 5 * np.sqrt(np.maximum(1 - ((np.arange(64) - 31.5) / 20) ** 2, 0))
    scan += (heights[:, None] + 5.5 - np.arange(12) > 6)[..., None] * rod
    assert not look(scan, center=31.5).get("skipped-views")
    scan[40:43], scan[90] = 9, np.nan
    assert look(scan, center=31.5)["skipped-views"] == 4


def test_a_first_look_at_a_long_helix_takes_little_memory(tomolith, save):
    turn = helix(body=BODY[:1], degrees=DEGREES[:120], center=33.8)
    flags = HELIX | {"angles": "0:72000", "memory": "16M"}  # five rows of all views take 30M
    found = tomolith.summary("center", save(np.tile(turn, (200, 1, 1))), **flags)
    assert found["center"] == pytest.approx(33.8, abs=0.08)


@pytest.mark.parametrize("name", ["scan.h5", "scan.tif"])
def test_a_simulated_scan_needs_no_flags(tomolith, reconstruct, tmp_path, name):
    flags = HELIX | {"detector": "curved", "spot_shifts": SPOT_FLAG, "center": 31.25}
    tomolith.run("simulate", "ct", **flags, shape="240,12,64", phantom="balls", output=name)
    solver = {"method": "sart", "iterations": 1, "voxel": 3, "views": "5:235:3"}
    stored = reconstruct(name, **solver).image
    assert np.array_equal(stored, reconstruct(name, **flags, **solver).image)
    assert not np.allclose(
        stored, reconstruct(name, spot_shifts="0,0,0", **solver).image, atol=1e-4
    )


def test_lists_from_files(reconstruct, tmp_path):
    """The table is far from z = 0, and the volume follows it."""
    heights = 12 * (DEGREES - DEGREES.mean()) / 360 - 500
    (tmp_path / "z.csv").write_text(
        "view;z (mm)\r\n" + "".join(f"{i};{z}\r\n" for i, z in enumerate(heights))
    )
    np.savetxt(tmp_path / "spots.txt", np.resize(SPOTS, (240, 3)))
    scan = helix(curved=True, spots=SPOTS)
    flags = HELIX | {
        "detector": "curved",
        "method": "sart",
        "iterations": 3,
        "voxel": 2,
        "slice_count": 6,
    }
    listed = reconstruct(scan, **flags | {"helix": None}, heights="z.csv", spot_shifts="spots.txt")
    assert listed.summary["volume-center"] == [0, 0, -500]
    assert np.median(listed.image[:, 12:20, 12:20]) == pytest.approx(0.02, rel=0.03)
    assert listed.image == pytest.approx(
        reconstruct(scan, **flags, spot_shifts=SPOT_FLAG).image, abs=1e-4
    )


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ({"helix": None, "heights": "short.txt"}, 1, "has 17 heights, but the scan has 240 views"),
        ({"heights": "short.txt"}, 2, "--heights"),
        ({"spot_shifts": "1,2/3,4"}, 2, "three numbers"),
        ({"spot_shifts": "short.txt"}, 1, "a row of 3"),
        ({"spot_shifts": "0,50,0"}, 2, "the limit is 10 mm"),
        ({"spot_shifts": "0,0,1", "geometry": "fan", "helix": None}, 2, "needs --geometry cone"),
    ],
)
def test_bad_lists(tomolith, save, tmp_path, flags, status, message):
    np.savetxt(tmp_path / "short.txt", np.linspace(3, 9, 17))
    scan = save(np.zeros((240, 12, 64), "f4"))
    tomolith.refuses("ct", scan, **HELIX | flags, output="v.npy", status=status, saying=[message])


def test_the_library_projects_these_rays(tomolith, tmp_path):
    flags = HELIX | {"detector": "curved", "spot_shifts": SPOT_FLAG, "shape": "240,12,64"}
    tomolith.run("simulate", "ct", **flags, phantom="disc", output="scan.npy")
    radius = 0.8 * 200 * np.sin(64 / 400)
    wanted = helix([(0.02, (0, 0, 0), (radius, radius, 1e9))], curved=True, spots=SPOTS)
    assert np.load(tmp_path / "scan.npy") == pytest.approx(wanted, abs=1e-4)


def test_a_helix_that_was_stored_as_vectors(tomolith, reconstruct, tmp_path):
    angles, heights = np.radians(DEGREES), 12 * (DEGREES - DEGREES.mean()) / 360
    across = np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
    along, up = np.cross([0, 0, 1], across), np.outer(1 + 0 * angles, [0, 0, 1])
    middle = heights[:, None] * up
    vectors = [middle - 200 * along, middle + 200 * along - 2 * 2.3 * across, 2 * across, -2 * up]
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file["exchange/data"] = scan = helix(center=33.8)
        file["exchange/cone_vectors"] = np.hstack(vectors)
    old = reconstruct("old.h5", voxel=3)
    assert (old.summary["scan-kind"], old.summary["center"]) == ("helix", pytest.approx(33.8))
    assert old.image == pytest.approx(
        reconstruct(scan, **HELIX, center=33.8, voxel=3).image, abs=1e-5
    )
