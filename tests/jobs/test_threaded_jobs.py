"""Readers, the conveyor and writers side by side, in jobs small enough for ThreadSanitizer."""

import h5py
import numpy as np
import pytest
from jobs_support import FORMATS, assert_same


def assert_threads_change_nothing(tomolith, tmp_path, *words, output, **flags):
    alone = "alone" + output[3:]
    tomolith.run(*words, output=alone, threads=1, **flags)
    summary = tomolith.summary(*words, output=output, threads=8, **flags)
    assert_same(tmp_path / output, tmp_path / alone)
    return summary


@pytest.mark.parametrize("output", FORMATS[:-1])
def test_slabs_of_compressed_counts(tomolith, tmp_path, device, output):
    counts = np.random.default_rng(1).integers(1000, 3000, (12, 36, 16), np.uint16)
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file.create_dataset("exchange/data", data=counts, chunks=(1, 36, 16), compression=1)
    flags = {"device": device, "flats": 4000, "center": 7.5, "slab": 4, "rings": True}
    words = (tomolith, tmp_path, "ct", "scan.h5")
    summary = assert_threads_change_nothing(*words, output=output, **flags)
    assert (summary["slabs"], summary["decoded-to"]) == (9, "memory")


def test_bscans(tomolith, tmp_path, device):
    spectra = np.random.default_rng(1).integers(1000, 3000, (40, 16, 64), np.uint16)
    np.save(tmp_path / "spectra.npy", spectra)
    words = (tomolith, tmp_path, "oct", "spectra.npy")
    assert_threads_change_nothing(*words, output="out.tif", device=device)
