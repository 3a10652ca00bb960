"""`ct --follow` gives what `ct` gives on the finished scan, however that was written and ended.

The default idle time is longer than these tests wait, so a scan that ends has ended by its rule.
"""

import json
import os
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
import tifffile
from follow_support import (
    COLUMNS,
    COUNTS,
    DEGREES,
    FLATS,
    ROWS,
    VIEWS,
    assert_like_ct,
    counts_of,
    following,
    integrals_of,
    put,
    start_dxchange,
    write_tiffs,
)

RAW = {"shape": f"{VIEWS},{ROWS},{COLUMNS}", "type": "u16", "angles": "0:180"}


def linger(process):
    """Gives a follower the chance to end too soon."""
    time.sleep(0.4)
    assert process.poll() is None, process.communicate()


@pytest.fixture
def raw(tmp_path):
    COUNTS.tofile(tmp_path / "scan.raw")
    np.save(tmp_path / "flats.npy", FLATS)
    return RAW | {"flats": "flats.npy"}


def test_a_folder_ends_with_its_last_flat(tomolith, tmp_path):
    scan = tmp_path / "scan"
    with following(tomolith, "scan", expect=f"{VIEWS},4", angles="0:180") as process:
        write_tiffs(scan, "flat", FLATS, range(2))
        linger(process)
        write_tiffs(scan, "proj", COUNTS, range(VIEWS))
        last = scan / f"proj_{VIEWS - 1:04}.tif"
        whole = last.read_bytes()
        last.write_bytes(whole[:-50])
        write_tiffs(scan, "flat", FLATS, range(2, 4))
        linger(process)
        last.write_bytes(whole)
    assert process.summary["ended-by"] == "count"
    assert process.summary["warnings"] == []
    assert_like_ct(tomolith, "scan", angles="0:180")


def test_flats_may_follow_the_last_view(tomolith, tmp_path):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(VIEWS))
    write_tiffs(tmp_path / "scan", "flat", FLATS, range(2))
    with following(tomolith, "scan", expect=VIEWS, angles="0:180", idle_time=2) as process:
        time.sleep(0.4)
        write_tiffs(tmp_path / "scan", "flat", FLATS, range(2, 4))
    assert process.summary["ended-by"] == "idle-time"
    assert_like_ct(tomolith, "scan", angles="0:180")


def test_a_list_of_angles_counts_the_views(tomolith, tmp_path, raw):
    np.savetxt(tmp_path / "angles.txt", [0, 0, *DEGREES, DEGREES[-1]])
    flags = {"angles": "angles.txt", "flats": "flats.npy"}
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(VIEWS - 1))
    with following(tomolith, "scan", **flags) as process:
        linger(process)
        write_tiffs(tmp_path / "scan", "proj", COUNTS, [VIEWS - 1])
    assert process.summary["ended-by"] == "count"
    assert_like_ct(tomolith, "scan", **flags)


def test_the_views_of_a_stopped_scan_keep_their_angles(tomolith, tmp_path, raw):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(56))
    os.truncate(tmp_path / "scan/proj_0055.tif", 200)
    flags = {"angles": "0:180", "flats": "flats.npy", "center": 25.25}
    with following(tomolith, "scan", expect=VIEWS, idle_time=0.1, **flags) as process:
        pass
    assert "ended after 55 of its 60 views" in process.summary["warnings"][0]
    assert_like_ct(tomolith, "scan.raw", views="0:55", **raw | flags)


def test_views_that_were_dropped_midway_are_refused(tomolith, tmp_path, raw):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, [*range(20), *range(21, VIEWS)])
    np.savetxt(tmp_path / "angles.txt", DEGREES)
    flags = {"follow": True, "idle_time": 0.1, "output": "live.npy", "quiet": True}
    saying = ["59 of its 60 views, with gaps"]
    tomolith.refuses("ct", "scan", angles="angles.txt", status=1, saying=saying, **flags)


def test_flats_that_never_came_are_missed(tomolith, tmp_path):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(VIEWS))
    with following(tomolith, "scan", expect="60,4", angles="0:180", idle_time=0.1) as process:
        pass
    assert "only 0 of the 4 flats" in process.summary["warnings"][0]


def test_a_file_may_have_its_size_before_its_pixels(tomolith, tmp_path, raw):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(VIEWS - 1))
    last = tifffile.memmap(tmp_path / "scan/proj_0059.tif", shape=(ROWS, COLUMNS), dtype="u2")
    last[:1] = COUNTS[-1, :1]
    flags = {"angles": "0:180", "flats": "flats.npy"}
    with following(tomolith, "scan", expect=VIEWS, **flags) as process:
        linger(process)
        last[1:] = COUNTS[-1, 1:]
    assert_like_ct(tomolith, "scan", **flags)


def test_a_damaged_file_among_the_views_is_refused(tomolith, tmp_path):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(VIEWS))
    os.truncate(tmp_path / "scan/proj_0040.tif", 200)
    flags = {"follow": True, "idle_time": 0.1, "output": "live.npy", "quiet": True}
    tomolith.refuses("ct", "scan", status=1, saying=["proj_0040.tif"], **flags)


@pytest.mark.parametrize("room", [0, VIEWS])
def test_swmr_ends_when_the_writer_closes(tomolith, tmp_path, room):
    file = start_dxchange(tmp_path / "scan.h5", room, flats=FLATS[:2], libver="v110")
    file.swmr_mode = True
    with following(tomolith, "scan.h5") as process, file:
        put(file["exchange/data"], 0, COUNTS[:30])
        linger(process)
        put(file["exchange/data"], 30, COUNTS[30:])
        linger(process)
        put(file["exchange/data_white"], 2, FLATS[2:])
    assert process.summary["ended-by"] == "writer"
    assert process.summary["warnings"] == []
    assert_like_ct(tomolith, "scan.h5")


def test_a_writer_may_open_the_file_for_each_view(tomolith, tmp_path):
    start_dxchange(tmp_path / "scan.h5", flats=FLATS[:2]).close()
    with following(tomolith, "scan.h5", expect=f"{VIEWS},4") as process:
        for view in range(VIEWS):
            with h5py.File(tmp_path / "scan.h5", "a") as file:
                put(file["exchange/data"], view, COUNTS[view : view + 1])
            time.sleep(0.01)
        linger(process)
        with h5py.File(tmp_path / "scan.h5", "a") as file:
            put(file["exchange/data_white"], 2, FLATS[2:])
    assert process.summary["views"] == f"0:{VIEWS}"
    assert_like_ct(tomolith, "scan.h5")


def test_a_writer_without_swmr_is_awaited(tomolith, tmp_path):
    file = start_dxchange(tmp_path / "scan.h5", VIEWS)
    with following(tomolith, "scan.h5") as process, file:
        put(file["exchange/data"], 0, COUNTS)
        file.flush()
        linger(process)
    assert_like_ct(tomolith, "scan.h5")


@pytest.mark.parametrize("room", [0, VIEWS])
def test_a_writer_that_died_leaves_its_views(tomolith, tmp_path, raw, room):
    with start_dxchange(tmp_path / "open.h5", room, libver="v110") as file:
        file.swmr_mode = True
        put(file["exchange/data"], 0, COUNTS[:55])
        (tmp_path / "scan.h5").write_bytes((tmp_path / "open.h5").read_bytes())
    with following(tomolith, "scan.h5", idle_time=0.1, center=25.25) as process:
        pass
    assert "ended after 55 of its 60 views" in process.summary["warnings"][0]
    tomolith.run("ct", "scan.raw", views="0:55", center=25.25, output="ct.npy", **raw)
    np.testing.assert_allclose(
        *(np.load(tmp_path / it) for it in ("live.npy", "ct.npy")), atol=1e-6
    )


def test_nxtomo_with_flats_at_both_ends(tomolith, tmp_path):
    frames = np.concatenate([FLATS[:2], COUNTS, FLATS[2:]])
    keys, degrees = np.pad([0] * VIEWS, 2, constant_values=1), np.pad(DEGREES, 2, "edge")
    file = h5py.File(tmp_path / "scan.nxs", "w", libver="v110")
    lists = {"instrument/detector/data": frames, "instrument/detector/image_key": keys}
    lists["sample/rotation_angle"] = degrees
    for name, values in lists.items():
        file.create_dataset(f"entry/{name}", data=values[:0], maxshape=(None, *values.shape[1:]))
    file["entry/definition"] = "NXtomo"
    file["entry/sample/rotation_angle"].attrs["units"] = "degree"
    file.swmr_mode = True
    with following(tomolith, "scan.nxs") as process, file:
        for first, end in [(0, 30), (30, VIEWS + 2), (VIEWS + 2, None)]:
            linger(process)
            for name, values in lists.items():
                put(file["entry"][name], first, values[first:end])
    assert process.summary["flat-mode"] == "interpolate"
    assert_like_ct(tomolith, "scan.nxs")


def test_a_raw_file_ends_at_its_size(tomolith, tmp_path, raw):
    os.truncate(tmp_path / "scan.raw", 5001)
    with following(tomolith, "scan.raw", **raw) as process:
        linger(process)
        with open(tmp_path / "scan.raw", "ab") as file:
            file.write(COUNTS.tobytes()[5001:])
    assert_like_ct(tomolith, "scan.raw", **raw)


def test_a_scanners_file_states_the_count(tomolith, tmp_path):
    stated = {"Name": "scan", "Projections": VIEWS, "AngularStep": 360 / VIEWS, "WhiteLevel": 22000}
    stated |= {"SrcToObject": 500, "SrcToDetector": 1000, "InitialAngle": 0}
    stated |= {"DetectorPixelsX": COLUMNS, "DetectorPixelsY": ROWS}
    stated |= {"DetectorPixelSizeX": 0.2, "DetectorPixelSizeY": 0.2}
    lines = [f"{key}={value}\n" for key, value in stated.items()]
    (tmp_path / "scan.xtekct").write_text("".join(["[XTekCT]\n", *lines]))
    views = [None, *counts_of(integrals_of(2 * DEGREES))]
    write_tiffs(tmp_path, "scan", views, range(1, 40))
    with following(tomolith, "scan.xtekct") as process:
        linger(process)
        write_tiffs(tmp_path, "scan", views, range(40, VIEWS + 1))
    assert process.summary["ended-by"] == "count"
    assert_like_ct(tomolith, "scan.xtekct")


def through_pipe(tomolith, data, **flags):
    line = tomolith.command("ct", "-", follow=True, output="live.npy", json=True, **flags)
    return subprocess.run(line, cwd=tomolith.folder, input=data, capture_output=True, check=False)


def test_a_pipe_ends_with_its_last_view_and_not_when_it_closes(tomolith, tmp_path, raw):
    os.mkfifo(tmp_path / "camera")
    with (
        following(tomolith, "camera", header=7, byte_order="big", **raw) as process,
        open(tmp_path / "camera", "wb", buffering=0) as camera,
    ):
        camera.write(b"header!" + COUNTS.astype(">u2").tobytes())
        process.wait(timeout=25)
    assert process.summary["ended-by"] == "count"
    assert_like_ct(tomolith, "scan.raw", **raw)


def test_a_pipe_that_is_larger_than_memory_waits_in_a_file(tomolith, tmp_path):
    counts = np.tile(COUNTS, (1, 1500, 1))
    counts.tofile(tmp_path / "scan.raw")
    flags = RAW | {"shape": ",".join(map(str, counts.shape)), "flats": 22000, "memory": "24M"}
    flags |= {"slices": "4000:4002", "center": 25.25, "lean": 0, "device": "cpu"}
    missing = through_pipe(tomolith, b"", scratch="absent", **flags)
    assert b"cannot be kept in absent" in missing.stderr
    assert through_pipe(tomolith, counts.tobytes(), **flags).returncode == 0
    assert_like_ct(tomolith, "scan.raw", **flags)


@pytest.mark.parametrize("more", [0, 100])
def test_a_pipe_that_ends_early_gives_its_views(tomolith, raw, more):
    flags = raw | {"center": 25.25, "device": "cpu"}
    summary = json.loads(
        through_pipe(tomolith, COUNTS[:55].tobytes() + bytes(more), **flags).stdout
    )
    assert "ended after 55 of its 60 views" in summary["warnings"][bool(more)]
    assert_like_ct(tomolith, "scan.raw", views="0:55", **flags)


@pytest.mark.parametrize(
    ("columns", "saying"), [(COLUMNS - 1, b"holds more than"), (COLUMNS + 1, b"check --shape")]
)
def test_a_pipe_of_another_shape_is_refused(tomolith, tmp_path, columns, saying):
    flags = RAW | {"shape": f"{VIEWS},{ROWS},{columns}", "flats": 22000}
    done = through_pipe(tomolith, COUNTS.tobytes(), **flags)
    assert done.returncode == 1
    assert saying in done.stderr
    assert not (tmp_path / "live.npy").exists()


@pytest.mark.parametrize(
    ("source", "flags", "status", "saying"),
    [
        ("camera", {"shape": "60,3,48"}, 2, "give --shape VIEWS,ROWS,COLUMNS and --type"),
        ("camera", RAW | {"slices": "2:9"}, 2, "--slices 2:9 does not lie within"),
        ("camera", RAW | {"resume": True}, 2, "can be read only once"),
        ("-", {"follow": None}, 1, "or give --follow"),
        ("scan", {"output": "flats.npy"}, 1, "exists already"),
        ("scan", {"expect": "60.5"}, 2, "--expect takes"),
        ("scan", {"layout": "sinograms"}, 2, "no --layout sinograms"),
        ("scan", {"idle_time": 0.1}, 1, "scan"),
        ("scan", {"expect": 60, "follow": None}, 2, "need --follow"),
    ],
)
def test_mistakes_show_before_the_scan(tomolith, tmp_path, raw, source, flags, status, saying):
    os.mkfifo(tmp_path / "camera")
    flags = {"follow": True, "output": "live.npy", "quiet": True} | flags
    tomolith.refuses("ct", source, status=status, saying=[saying], **flags)


def test_it_says_what_it_waits_for(tomolith, tmp_path):
    write_tiffs(tmp_path / "scan", "flat", FLATS, range(4))
    with following(tomolith, "scan") as process:
        assert "holds flats or darks, but no projections" in process.stderr.readline()
        process.terminate()


def test_ctrl_c_leaves_nothing(tomolith, tmp_path):
    write_tiffs(tmp_path / "scan", "proj", COUNTS, range(30))
    with following(tomolith, "scan", expect=VIEWS, json=None) as process:
        assert process.stderr.readline() == "following scan\n"
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in tmp_path.iterdir() if path.name != "cache"] == ["scan"]


def test_a_resumed_run_need_not_follow(tomolith, tmp_path, raw):
    tomolith.run("ct", "scan.raw", follow=True, resume=True, output="live.tif", **raw)
    assert tifffile.imread(tmp_path / "live.tif").shape == (ROWS, COLUMNS, COLUMNS)
    for follow in (True, None):
        again = tomolith.summary(
            "ct", "scan.raw", follow=follow, resume=True, output="live.tif", **raw
        )
        assert again["already-complete"]
