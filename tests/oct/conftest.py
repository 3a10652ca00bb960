"""Running `oct` on arrays."""

import numpy as np
import pytest


@pytest.fixture
def save(tmp_path):
    """Stores an array as .npy, as text or as bare bytes, and gives the file's name."""

    def store(values, name="spectra.npy"):
        if name.endswith(".npy"):
            np.save(tmp_path / name, values)
        elif name.endswith(".txt"):
            np.savetxt(tmp_path / name, values)
        else:
            (tmp_path / name).write_bytes(values if isinstance(values, bytes) else values.tobytes())
        return name

    return store


@pytest.fixture
def process(tomolith, save, tmp_path):
    """Gives the images of an array or a file: magnitudes from the CPU, unless the flags say
    otherwise. `process.summary` is then that of the run."""

    def run(spectra, **flags):
        name = save(spectra) if isinstance(spectra, np.ndarray) else spectra
        flags = {"device": "cpu", "output_values": "linear"} | flags
        run.summary = tomolith.summary("oct", name, output="images.npy", force=True, **flags)
        return np.load(tmp_path / "images.npy")

    return run
