"""A time series has a volume for each run of views, or each entry of a 4D input."""

import os
import signal
from time import sleep

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
import zarr
from follow_support import (
    AXIS,
    COLUMNS,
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
)
from jobs_support import leftovers, load, partial_folder, paused

TIMES = 5
# One disc grows by a pixel from each half turn to the next.
ANGLES = np.stack([DEGREES + 180 * time for time in range(TIMES)])
RUNS = counts_of(np.stack([integrals_of(ANGLES[time], time) for time in range(TIMES)]))
SCAN = RUNS.reshape(-1, ROWS, COLUMNS)
FLAGS = {"series": VIEWS, "angle_step": 180 / VIEWS, "flats": "flats.npy", "device": "cpu"}


@pytest.fixture
def series(tomolith, tmp_path):
    """Runs `ct` on the scan, and gives the summary."""
    np.save(tmp_path / "scan.npy", SCAN)
    np.save(tmp_path / "flats.npy", FLATS)

    def run(output, source="scan.npy", **flags):
        return tomolith.summary("ct", source, output=output, force=True, **FLAGS | flags)

    return run


@pytest.fixture
def volumes(series, tmp_path):
    def run(source="scan.npy", **flags):
        series("volumes.npy", source, **flags)
        return np.load(tmp_path / "volumes.npy")

    return run


def test_each_volume_shows_its_own_time(series, tmp_path, device):
    summary = series("volumes.npy", device=device)
    made = np.load(tmp_path / "volumes.npy")
    assert made.shape == (TIMES, ROWS, COLUMNS, COLUMNS)
    assert summary["volumes"] == TIMES
    assert summary["center"] == pytest.approx(AXIS, abs=0.1)
    assert summary["origins"]["center"] == summary["center-origin"] == "found"
    assert summary["warnings"] == []
    masses = [np.pi * (0.04 * (5 + time) ** 2 + 0.06 * 9 + 0.08 * 6.25) for time in range(TIMES)]
    y, x = np.mgrid[:COLUMNS, :COLUMNS] - (COLUMNS - 1) / 2
    assert made[:, 0, np.hypot(x, y) < 19].sum(axis=1) == pytest.approx(masses, rel=0.04)


@pytest.mark.parametrize(
    ("flags", "runs"),
    [
        ({"series": "60:100"}, ["0:60", "100:160", "200:260"]),
        ({"series": "30:15", "views": "60:180:2"}, ["60:120:2", "90:150:2", "120:180:2"]),
    ],
)
def test_a_volume_is_that_of_its_views_with_the_shared_axis(series, volumes, tmp_path, flags, runs):
    center = series("all.npy", **flags)["center"]
    made = np.load(tmp_path / "all.npy")
    assert len(made) == len(runs)
    for time, views in enumerate(runs):
        alone = volumes(series=None, views=views, center=center, lean=0)
        np.testing.assert_allclose(made[time], alone, atol=1e-6)
        np.testing.assert_array_equal(made[time], volumes(time_point=time, **flags))


def test_the_axis_comes_from_a_volume_that_shows_it(series, tmp_path):
    np.save(
        tmp_path / "late.npy",
        np.concatenate([counts_of(np.zeros(RUNS[:3].shape)), RUNS[3:]]).reshape(SCAN.shape),
    )
    assert series("volumes.npy", "late.npy")["center"] == pytest.approx(AXIS, abs=0.1)


def test_views_without_beam_are_left_out_of_their_own_volume(series, volumes, tmp_path):
    dark = SCAN.copy()
    dark[200:202] = 1
    np.save(tmp_path / "dark.npy", dark)
    notes = series("dark-volumes.npy", "dark.npy", center=AXIS)["notes"]
    assert any("time point 3 leaves out the views 200:202" in note for note in notes)
    expected = volumes(center=AXIS, skip_views="200:202")
    np.testing.assert_allclose(np.load(tmp_path / "dark-volumes.npy"), expected, atol=1e-6)


def test_a_prior_has_one_weight(series, volumes, tmp_path):
    flags = {"method": "tv", "iterations": 3, "sharpness": 1}
    weight = series("all.npy", **flags)["tv-weight"]
    assert series("one.npy", time_point=0, **flags)["tv-weight"] == weight > 0
    np.testing.assert_array_equal(np.load(tmp_path / "all.npy")[0], np.load(tmp_path / "one.npy"))


def test_a_cone_beam(tomolith, tmp_path, device):
    geometry = {"geometry": "cone", "source_axis": 200, "source_detector": 400, "pixel": 1}
    tomolith.run("simulate", "ct", shape="72,24,40", center=21, output="turn.npy", **geometry)
    turn = np.load(tmp_path / "turn.npy")
    flags = geometry | {"angle_step": 5, "device": device}
    tomolith.run("ct", "turn.npy", output="one.npy", **flags)
    np.save(tmp_path / "turns.npy", np.concatenate([turn, 2 * turn]))
    assert (
        tomolith.summary("ct", "turns.npy", series=72, output="two.npy", **flags)["plan"]
        == "reused"
    )
    one = np.load(tmp_path / "one.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "two.npy"), [one, 2 * one], atol=0.004 * one.max()
    )


@pytest.mark.parametrize("form", ["npy", "dxchange", "plain", "same angles"])
def test_a_4d_input_needs_no_flag(volumes, tmp_path, form):
    expected, flags = volumes(center=AXIS), {"series": None, "angle_step": None, "center": AXIS}
    with h5py.File(tmp_path / "runs.h5", "w") as file:
        data = "exchange/data" if form == "dxchange" else "frames"
        file.create_dataset(data, data=RUNS, chunks=(1, 7, 2, COLUMNS), compression="gzip")
        if form == "same angles":
            file[data][1::2] = RUNS[0]
            expected[1::2] = expected[0]
        theta = {"dxchange": ANGLES, "same angles": DEGREES}.get(form, ANGLES.ravel())
        file["exchange/theta" if form == "dxchange" else "theta"] = theta
    if form == "npy":
        np.save(tmp_path / "runs.npy", RUNS)
        np.savetxt(tmp_path / "angles.txt", ANGLES.ravel())
        flags["angles"] = "angles.txt"
    made = volumes("runs.npy" if form == "npy" else "runs.h5", **flags)
    np.testing.assert_allclose(made, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["tif", "h5", "nii", "nii.gz", "mha", "mhd", "zarr"])
def test_formats_with_a_time_axis(series, volumes, tmp_path, name):
    series(f"out.{name}", pixel=0.5, size=70)
    path, expected = tmp_path / f"out.{name}", volumes(pixel=0.5, size=70)
    np.testing.assert_array_equal(load(path)[0], expected)
    if name == "tif":
        with tifffile.TiffFile(path) as file:
            assert file.series[0].axes == "TZYX"
    if name == "nii":
        series("one.nii", pixel=0.5, size=70, time_point=1)
        np.testing.assert_array_equal(
            *(nibabel.load(it).affine for it in (path, tmp_path / "one.nii"))
        )
    if name == "zarr":
        axes = zarr.open_group(path, mode="r").attrs["multiscales"][0]["axes"]
        assert [axis["name"] for axis in axes] == list("tzyx")
        series("one.zarr", pixel=0.5, size=70, time_point=3)
        np.testing.assert_array_equal(load(path)[1][3], load(tmp_path / "one.zarr")[1])


@pytest.mark.parametrize(
    ("output", "third"),
    [("out/", "out_0002/"), ("out.png", "out_0002.png"), ("t{time}/out.tif", "t0002/out.tif")],
)
def test_numbered_files(series, tmp_path, output, third):
    outputs = series(output)["outputs"]
    assert (len(outputs), outputs[2]) == (TIMES, third)
    made = load(tmp_path / third)[0]
    series(third, time_point=2)
    np.testing.assert_array_equal(made, load(tmp_path / third)[0])
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("output", ["out.npy", "out{time}.npy"])
def test_one_range_holds_every_volume(series, volumes, tmp_path, output):
    denser = RUNS.copy()
    denser[1] = counts_of(3 * integrals_of(ANGLES[1]))
    np.save(tmp_path / "denser.npy", denser.reshape(SCAN.shape))
    summary = series(output, "denser.npy", output_type="u16")
    stored = np.squeeze([np.load(tmp_path / it) for it in summary.get("outputs", [output])])
    assert summary["clamped"] == 0
    values = stored * summary["value-slope"] + summary["value-intercept"]
    np.testing.assert_allclose(values, volumes("denser.npy"), atol=summary["value-slope"])


def test_files_of_a_longer_series_are_pointed_out(series, tmp_path):
    assert series("t{time}/out.npy")["warnings"] == []
    assert not (tmp_path / "t0005").exists()
    assert (
        "t0003/out.npy and any after it" in series("t{time}/out.npy", views="0:180")["warnings"][0]
    )


def test_the_preview_is_of_the_middle_volume(series, tmp_path):
    series("all.npy", preview="all.png", views="0:240")
    series("one.npy", preview="one.png", views="0:240", time_point=2)
    np.testing.assert_array_equal(load(tmp_path / "all.png"), load(tmp_path / "one.png"))


def test_an_interrupted_series_resumes(tomolith, series, volumes, tmp_path):
    line = tomolith.command("ct", "scan.npy", output="out.npy", slab=2, **FLAGS)
    with paused(tomolith, line, partial_folder(tmp_path, "out.npy"), 5) as process:
        process.send_signal(signal.SIGKILL)
    summary = tomolith.summary("ct", "scan.npy", output="out.npy", slab=2, resume=True, **FLAGS)
    assert 5 <= summary["resumed"] < TIMES * ROWS
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), volumes())


def test_resuming_makes_the_numbered_files_that_are_missing(tomolith, series, tmp_path):
    flags = FLAGS | {"output": "out{time}.npy"}
    tomolith.run("ct", "scan.npy", **flags)
    made = np.load(tmp_path / "out0003.npy")
    (tmp_path / "out0003.npy").unlink()
    tomolith.refuses("ct", "scan.npy", status=1, saying=["out0000.npy exists"], **flags)
    assert tomolith.summary("ct", "scan.npy", resume=True, **flags)["resumed"] == (TIMES - 1) * ROWS
    np.testing.assert_array_equal(np.load(tmp_path / "out0003.npy"), made)


@pytest.mark.parametrize("output", ["out.npy", "out{time}.npy"])
def test_ranks_share_a_series(tomolith, mpirun, volumes, tmp_path, output):
    mpirun(*[tomolith.command("ct", "scan.npy", output=output, output_type="u8", **FLAGS)] * 2)
    made = np.squeeze([np.load(path) for path in sorted(tmp_path.glob("out*.npy"))])
    np.testing.assert_array_equal(made, volumes(output_type="u8"))


def test_a_series_is_followed(tomolith, tmp_path):
    file = start_dxchange(tmp_path / "scan.h5", theta=ANGLES.ravel(), libver="v110")
    file.swmr_mode = True
    with following(tomolith, "scan.h5", series=VIEWS, expect=len(SCAN)), file:
        put(file["exchange/data"], 0, SCAN)
    assert_like_ct(tomolith, "scan.h5", series=VIEWS)


def test_a_series_comes_through_a_pipe(tomolith, series, tmp_path):
    os.mkfifo(tmp_path / "camera")
    raw = {"shape": ",".join(map(str, SCAN.shape)), "type": "u16"}
    with following(tomolith, "camera", **raw | FLAGS), open(tmp_path / "camera", "wb") as camera:
        sleep(0.2)
        camera.write(SCAN.tobytes())
    assert_like_ct(tomolith, "scan.npy", **FLAGS)


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ({"series": 301}, "runs of 2 to all of the scan's 300 views"),
        ({"series": "60:0"}, "must be VIEWS[:STEP]"),
        ({"angle_step": None}, "--series needs the angles"),
        ({"time_point": 5}, "has 5 volumes"),
        ({"series": None, "time_point": 1}, "needs --series"),
        ({"geometry": "cone", "source_axis": 90, "source_detector": 200, "helix": 1}, "no helix"),
    ],
)
def test_refusals(tomolith, series, flags, saying):
    tomolith.refuses("ct", "scan.npy", output="out.npy", status=2, saying=[saying], **FLAGS | flags)
