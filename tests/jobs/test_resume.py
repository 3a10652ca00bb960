"""Interrupted runs leave nothing that looks finished, and --resume completes them."""

import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from jobs_support import FORMATS, assert_same, leftovers, partial_folder, recorded


@pytest.mark.parametrize("output", FORMATS[:-1])
def test_a_killed_run_goes_on_with_other_resources(ct, tmp_path, output):
    whole = ct.summary("whole" + output[3:], preview="whole.png")
    ct.interrupt(output, 32, preview="middle.png")
    assert list(tmp_path.glob("out*")) + list(tmp_path.glob("middle*")) == []
    finished = recorded(partial_folder(tmp_path, output))
    summary = ct.summary(output, preview="middle.png", resume=True, memory="64M", threads=2)
    assert summary["resumed"] == finished >= 32
    assert_same(tmp_path / output, tmp_path / ("whole" + output[3:]))
    assert_same(tmp_path / "middle.png", tmp_path / "whole.png")
    assert summary["repaired"] == pytest.approx(whole["repaired"], abs=output == "out.zarr")
    assert leftovers(tmp_path) == []


def test_the_shifts_of_aligned_views_outlast_their_run(ct, tmp_path):
    moves = np.random.default_rng(2).normal(0, 1, (2, 60, 1, 1))
    rows, columns = np.indices((ct.frames, 48))[:, None] - moves
    across = columns - 23.25 - 6 * np.cos(np.radians(np.arange(0, 180, 3)))[:, None, None]
    ct.input = "moved.npy"
    np.save(tmp_path / ct.input, np.exp(-(across**2 + (rows - 50) ** 2) / 20).astype(np.float32))
    flags = {"align": True, "memory": "24M", "slab": 16, "values": "attenuation"}
    whole = ct.summary("whole.npy", **flags)
    assert np.std(whole["view-shifts"]) > 0.8
    ct.interrupt("out.npy", 32, **flags)
    assert "align" not in ct.summary("out.npy", resume=True, **flags)["seconds"]
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")


def test_a_helix_goes_on_along_the_table(helix, tmp_path):
    assert helix.summary("whole.npy")["method"] == "fbp"
    helix.interrupt("out.npy", 32)
    assert helix.summary("out.npy", resume=True, slab=21)["resumed"] >= 32
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")


def test_a_solver_goes_on_with_its_own_slabs(helix, tmp_path):
    flags = {"method": "sirt", "iterations": 3}
    helix.summary("whole.npy", **flags)
    helix.interrupt("out.npy", 32, **flags)
    assert helix.summary("out.npy", resume=True, slab=None, **flags)["resumed"] >= 32
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")


def test_the_middle_frame_and_the_choices_outlast_their_run(oct, tmp_path):
    flags = {"output_values": "gray", "dispersion": "auto"}
    whole = oct.summary("whole.png", **flags)
    oct.interrupt("out.png", oct.frames // 2 + 1, **flags)
    assert oct.summary("out.png", resume=True, **flags)["range"] == whole["range"]
    assert_same(tmp_path / "out.png", tmp_path / "whole.png")


def test_twenty_runs_killed_at_random_resume_to_the_same_volume(ct, tmp_path):
    # The two files of a .mhd cannot get their names in one step.
    outputs = [name for name in FORMATS[:-1] if name != "out.mhd"]
    chance, resumed = random.Random(6), []
    flags = {"preview": "middle.png", "output_type": "u16", "center": "auto", "rings": True}
    for output in outputs:
        ct.summary("whole" + output[3:], **flags | {"preview": "whole.png", "force": True})
    for trial in range(20):
        output = outputs[trial % len(outputs)]
        # Moments are drawn by progress, so they spread over the run and its commit on any machine.
        frames = min(chance.randrange(-20, ct.frames + 30), ct.frames)
        with ct.paused(output, frames, **flags) as process:
            process.send_signal(signal.SIGCONT)
            time.sleep(chance.uniform(0, 0.002))
            process.kill()
        if (tmp_path / output).exists():
            assert_same(tmp_path / output, tmp_path / ("whole" + output[3:]))
        resumed.append(ct.summary(output, resume=True, **flags)["resumed"])
        assert_same(tmp_path / output, tmp_path / ("whole" + output[3:]))
        assert_same(tmp_path / "middle.png", tmp_path / "whole.png")
        assert leftovers(tmp_path) == []
        (shutil.rmtree if (tmp_path / output).is_dir() else os.remove)(tmp_path / output)
        os.remove(tmp_path / "middle.png")
    assert any(0 < frames < ct.frames for frames in resumed)


def test_ctrl_c_keeps_the_work_and_the_older_output(job, tmp_path):
    job.summary("whole.npy")
    (tmp_path / "out.npy").write_text("older")
    assert "kept for --resume" in job.interrupt("out.npy", 1, signal.SIGINT, force=True)
    job.refuses("out.npy", resume=True, status=1, saying=["exists already"])
    assert (tmp_path / "out.npy").read_text() == "older"
    assert job.summary("out.npy", resume=True, force=True)["resumed"] > 0
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")


def test_a_disk_that_fills_up_costs_only_the_rest(job, tmp_path):
    job.summary("whole.npy")
    half = (tmp_path / "whole.npy").stat().st_size // 2
    with job.paused("out.npy") as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (half, half))
    assert process.returncode == 1
    assert "cannot write out.npy" in process.errors
    assert "kept for --resume" in process.errors
    assert not (tmp_path / "out.npy").exists()
    assert job.summary("out.npy", resume=True)["resumed"] > 0
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")


def test_a_finished_output_is_known_only_with_the_same_job(job, tmp_path):
    try:
        os.setxattr(tmp_path, "user.trial", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    for output in ["out.npy", "out.zarr"]:
        assert not job.summary(output, resume=True)["already-complete"]
        assert job.summary(output, resume=True, threads=2)["already-complete"]
        job.refuses(output, resume=True, precision="exact", status=1, saying=["exists already"])
    os.truncate(tmp_path / "out.npy", 1000)
    job.refuses("out.npy", resume=True, status=1, saying=["exists already"])
    assert leftovers(tmp_path) == []


def test_without_resume_earlier_work_is_not_lost_silently(oct, tmp_path):
    oct.interrupt("brief.npy")
    assert "without --resume" in oct.summary("brief.npy")["warnings"][0]
    oct.interrupt("long.npy")
    os.utime(partial_folder(tmp_path, "long.npy") / "job", (0, time.time() - 3600))
    oct.refuses("long.npy", status=1, saying=["give --resume", "--force"])
    summary = oct.summary("long.npy", force=True, window="none")
    assert (summary["resumed"], summary["warnings"]) == (0, [])
    assert leftovers(tmp_path) == []


def test_two_jobs_do_not_share_an_output(oct):
    with oct.paused("out.npy") as process:
        oct.refuses("out.npy", force=True, status=1, saying=["another job is writing"])
    assert process.returncode == 0


def test_a_pipe_cannot_be_resumed(tomolith, tmp_path):
    flags = {"samples": 64, "ascans": 4, "output": "out.npy", "resume": True}
    with open(os.devnull) as nothing:
        process = tomolith.start(tomolith.command("oct", "-", **flags), stdin=nothing)
        assert "not with --resume" in process.communicate()[1]
    assert (process.returncode, leftovers(tmp_path)) == (2, [])


def test_large_frames_reach_a_ram_disk_unchanged(tomolith, tmp_path, device):
    """They are written through mappings there, and straddle its huge pages."""
    np.save(tmp_path / "scan.npy", np.random.default_rng(1).random((4, 9, 600), np.float32))
    flags = {"center": 300, "angles": "0:180", "memory": "4G", "threads": 8, "device": device}
    tomolith.run("ct", "scan.npy", output="plain.tif", **flags)
    with TemporaryDirectory(dir="/dev/shm") as folder:
        tomolith.run("ct", "scan.npy", output=f"{folder}/out.tif", **flags)
        assert_same(Path(folder) / "out.tif", tmp_path / "plain.tif")


def test_a_resumed_run_keeps_its_bscans_registered(oct, tmp_path):
    """Two reflectors drift up and down by many bins."""
    drift = 8 * np.sin(np.arange(oct.frames) / 5)[:, None, None]
    turns = np.arange(256) / 256 * (np.array([40, 70])[:, None, None, None] + drift)
    phases = np.random.default_rng(1).random((2, oct.frames, 70, 1))
    spectra = np.load(tmp_path / oct.input) + 900 * np.cos(2 * np.pi * (turns + phases)).sum(0)
    np.save(tmp_path / oct.input, spectra.astype(np.float32))
    oct.summary("whole.npy", register="all")
    assert set(np.load(tmp_path / "whole.npy")[:, 20:55].mean(2).argmax(1)) <= {19, 20, 21}
    oct.interrupt("out.npy", 20, register="all")
    assert oct.summary("out.npy", resume=True, register="all")["resumed"] >= 20
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")
