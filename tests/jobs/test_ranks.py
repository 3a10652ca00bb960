"""Real MPI ranks make the same output as one process."""

import json
import os
import shutil
from pathlib import Path

import pytest
from jobs_support import FORMATS, assert_same, leftovers


def shared(mpirun, job, ranks, output, **flags):
    """The summary, which only one rank may print."""
    done = mpirun(*[job.line(output, json=True, **flags)] * ranks)
    assert done.stderr.count("wrote ") == 1
    summary = json.loads(done.stdout)
    assert summary["ranks"] == ranks
    return summary


@pytest.mark.parametrize("output", FORMATS)
def test_ct_is_the_same_with_one_two_and_three_ranks(ct, mpirun, tmp_path, output):
    flags = {"center": "auto", "output_type": "u16" if output == "out.tif" else None}
    alone = ct.summary("alone" + output[3:], preview="alone-middle.png", **flags)
    for ranks in [1, 2, 3] if output == "out.npy" else [2, 3]:
        summary = shared(mpirun, ct, ranks, output, preview="middle.png", force=True, **flags)
        assert_same(tmp_path / output, tmp_path / ("alone" + output[3:]))
        assert_same(tmp_path / "middle.png", tmp_path / "alone-middle.png")
        assert (summary["repaired"], summary["center"]) == (alone["repaired"], alone["center"])
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize(
    "flags",
    [
        {"flip": "odd", "dispersion": "auto", "output_values": "gray"},
        {"repeats": 2, "contrast": "variance", "lines": "140:"},
        {"en_face": "max", "output_values": "gray"},
        {"lines": "0:70"},
    ],
)
def test_oct_is_the_same_with_three_ranks(oct, mpirun, tmp_path, flags):
    oct.summary("alone.h5", **flags)
    shared(mpirun, oct, 3, "out.h5", **flags)
    assert_same(tmp_path / "out.h5", tmp_path / "alone.h5")


def test_ranks_share_the_overlapping_slabs_of_a_solver(ct, mpirun, tmp_path):
    flags = {"method": "mbir", "iterations": 1, "memory": "64M", "slab": 30, "object_width": 1}
    ct.summary("alone.npy", **flags)
    shared(mpirun, ct, 3, "out.npy", **flags)
    assert_same(tmp_path / "out.npy", tmp_path / "alone.npy")


def test_every_command_is_the_same_with_two_ranks(job, mpirun, tmp_path):
    job.summary("alone.tif")
    shared(mpirun, job, 2, "out.tif")
    assert_same(tmp_path / "out.tif", tmp_path / "alone.tif")


def test_a_failed_rank_ends_the_job_and_others_resume_it(job, mpirun, tmp_path):
    # Large enough for the limit to spare the file that Open MPI shares between ranks.
    job.flags |= {"size": 128} if job.kind == "ct" else {}
    job.program.environment["OMPI_MCA_btl_vader_segment_size"] = "2097152"
    job.summary("alone.npy")
    limit = (tmp_path / "alone.npy").stat().st_size * 3 // 4
    line = job.line("out.npy")
    errors = mpirun(line, ["prlimit", f"--fsize={limit}", *line], succeeds=False).stderr
    assert "tomolith: rank 1 of 2: cannot write out.npy" in errors
    assert "kept for --resume" in errors
    assert not (tmp_path / "out.npy").exists()
    assert 0 < shared(mpirun, job, 3, "out.npy", resume=True)["resumed"] < job.frames
    assert_same(tmp_path / "out.npy", tmp_path / "alone.npy")
    assert leftovers(tmp_path) == []


def test_a_batch_with_a_failure_still_shows_its_summary(ct, mpirun, tmp_path):
    (tmp_path / "empty.h5").touch()
    line = [*ct.line("{name}.npy", json=True, slices="0:1"), "empty.h5"]
    # Its summary goes to a file, as under srun, and so is buffered.
    mpirun(["sh", "-c", 'exec "$@" > summary.json', "sh", *line], line, succeeds=False)
    assert json.loads((tmp_path / "summary.json").read_text())["failed"] == 1


def test_ranks_share_the_machine(oct, mpirun):
    oct.program.environment.pop("OMP_NUM_THREADS", None)
    alone = oct.summary("alone.npy", threads=None)
    summary = shared(mpirun, oct, 2, "out.npy", threads=None)
    assert summary["memory"] == alone["memory"] // 2
    assert summary["threads"] == max(1, len(os.sched_getaffinity(0)) // 2)


def test_other_commands_refuse_ranks(oct, tomolith, mpirun):
    line = tomolith.command("info", oct.input)
    assert "only ct, oct, denoise and project" in mpirun(line, line, succeeds=False).stderr


@pytest.mark.parametrize("name", ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_build_without_mpi_refuses_only_a_launch(tomolith, tmp_path, name):
    built = Path(tomolith.command()[0])
    shutil.copy(built, tmp_path)
    shutil.copytree(
        built.with_name("lib"), tmp_path / "lib", True, shutil.ignore_patterns("tomolith")
    )
    tomolith.environment["LD_LIBRARY_PATH"] = f"lib:{os.environ.get('LD_LIBRARY_PATH', 'lib')}"
    line = ["./tomolith", "simulate", "oct", "--ascans=1", "-o", "spectra.npy", "--force"]
    tomolith.environment["SLURM_NTASKS"] = "4"  # as for any command of a batch script
    assert tomolith.finish(line).returncode == 0
    tomolith.environment[name] = "4"
    done = tomolith.finish(line)
    assert done.returncode == 1
    assert "4 ranks, but this build has no MPI" in done.stderr
    tomolith.environment["TOMOLITH_MPI"] = "off"
    assert tomolith.finish(line).returncode == 0


def test_ranks_share_a_helix(helix, mpirun, tmp_path):
    helix.summary("alone.npy")
    assert shared(mpirun, helix, 3, "out.npy")["method"] == "fbp"
    assert_same(tmp_path / "out.npy", tmp_path / "alone.npy")
