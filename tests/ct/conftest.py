"""Reconstructing an array or a file in one call."""

from dataclasses import dataclass

import numpy as np
import pytest

pytest.register_assert_rewrite("ct_support", "cone_beam_support")


@dataclass
class Result:
    image: np.ndarray
    summary: dict

    @property
    def warnings(self):
        return " | ".join(self.summary["warnings"])

    @property
    def notes(self):
        return " | ".join(self.summary["notes"])


@pytest.fixture
def save(tmp_path):
    """Writes an array as .npy, with floats as float32, and gives the file's name."""

    def write(array, name="scan.npy"):
        np.save(tmp_path / name, array.astype(np.float32) if array.dtype.kind == "f" else array)
        return name

    return write


@pytest.fixture
def reconstruct(tomolith, save, tmp_path):
    """Runs `ct`, by default on the CPU. Arrays become files, and a Scan gives its flags."""

    def run(source, scan=None, **flags):
        flags = {"device": "cpu"} | (scan.flags() if scan else {}) | flags
        if isinstance(source, np.ndarray):
            source = save(source)
        for name in ("flats", "darks"):
            if isinstance(flags.get(name), np.ndarray):
                flags[name] = save(flags[name], f"{name}.npy")
        if isinstance(flags.get("angles"), np.ndarray):
            np.savetxt(tmp_path / "angles.txt", flags["angles"], fmt="%.10f")
            flags["angles"] = "angles.txt"
        summary = tomolith.summary("ct", source, output="volume.npy", force=True, **flags)
        return Result(np.load(tmp_path / "volume.npy"), summary)

    return run
