"""A job of each kind that has many chunks, and ways to run it."""

import shutil
import signal

import h5py
import numpy as np
import pytest
from jobs_support import partial_folder, paused


class Job:
    """One command on one input. Keyword arguments are further flags."""

    def __init__(self, program, kind, device):
        self.program, self.kind, self.folder = program, kind, program.folder
        self.flags = {"device": device, "threads": 1}
        noise = np.random.default_rng(1)
        if kind == "ct":
            self.input, self.frames = "scan.h5", 101
            self.flags |= {"memory": "6M", "size": 70, "angles": "0:180", "center": 23.25}
            self.flags["slab"] = 16 if device == "cuda" else None  # --memory is the host's
            counts = noise.integers(1000, 3000, (60, self.frames, 48), np.uint16)
            counts[5, ::3, 7] = 0
            with h5py.File(self.folder / self.input, "w") as file:
                file["exchange/data"] = counts
                file["exchange/data_white"] = np.full((1, *counts.shape[1:]), 4000, np.uint16)
            return
        if kind == "helix":
            self.kind, self.input, self.frames, shape = "ct", "scan.npy", 101, (700, 8, 48)
            self.flags |= {
                "geometry": "cone",
                "source_axis": 200,
                "source_detector": 400,
                "pixel": 2,
            }
            self.flags |= {"angles": "0:5040", "helix": 8, "center": 23.25, "slice_count": 101}
            self.flags |= {"slab": 16, "values": "attenuation", "precision": "exact"}
            np.save(self.folder / self.input, noise.uniform(0, 0.1, shape).astype(np.float32))
            return
        if kind == "oct":
            self.input, self.frames, shape = "spectra.npy", 150, (150, 70, 256)
        elif kind == "denoise":
            self.input, self.frames, shape = "volume.npy", 400, (400, 64, 64)
            self.flags |= {"slab": 40, "iterations": 4}
        else:
            self.input, self.frames, shape = "volume.npy", 400, (80, 12, 12)
            self.flags |= {"shape": "400,80,64", "memory": "26M"}
        np.save(self.folder / self.input, noise.uniform(1000, 3000, shape).astype(np.float32))

    def line(self, output, **flags):
        return self.program.command(self.kind, self.input, output=output, **self.flags | flags)

    def summary(self, output, **flags):
        return self.program.summary(self.kind, self.input, output=output, **self.flags | flags)

    def refuses(self, output, **flags):
        self.program.refuses(self.kind, self.input, output=output, **self.flags | flags)

    def paused(self, output, frames=1, **flags):
        return paused(
            self.program, self.line(output, **flags), partial_folder(self.folder, output), frames
        )

    def interrupt(self, output, frames=1, number=signal.SIGKILL, **flags):
        """Gives what the job said before the signal ended it."""
        with self.paused(output, frames, **flags) as process:
            process.send_signal(number)
        assert process.returncode == -number, process.errors
        return process.errors


@pytest.fixture
def ct(tomolith, device):
    return Job(tomolith, "ct", device)


@pytest.fixture
def helix(tomolith, device):
    return Job(tomolith, "helix", device)


@pytest.fixture
def oct(tomolith, device):
    return Job(tomolith, "oct", device)


@pytest.fixture(params=["ct", "oct", "denoise", "project"])
def job(request, tomolith, device):
    return Job(tomolith, request.param, device)


@pytest.fixture
def mpirun(tomolith):
    """Runs one command line a rank."""
    program = tomolith.command()[0]
    if (
        not shutil.which("mpirun")
        or not (tomolith.folder / program).with_name("lib").joinpath("tomolith/mpi.so").exists()
    ):
        pytest.skip("this build has no MPI module, or there is no mpirun")
    tomolith.environment |= {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
    }

    def run(*lines, succeeds=True):
        words = [word for line in lines for word in (":", "-n", "1", *line)]
        done = tomolith.finish(["mpirun", *words[1:]])
        assert (done.returncode == 0) == succeeds, done.stderr
        return done

    return run
