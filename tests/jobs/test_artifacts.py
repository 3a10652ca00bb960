"""What the corrections find in a scan is the same for every rank, resumed run and interface."""

import json

import numpy as np
import pytest
import tomolith as tl
from jobs_support import assert_same

FAN = {"geometry": "fan", "source_axis": 200, "source_detector": 400, "pixel": 1}


@pytest.fixture
def marred(ct, tmp_path):
    """A hardened disc under a flickering beam, with a rod in a few of its rows."""
    angle = np.radians(np.arange(90) * 4.0)[:, None, None]
    fan = np.arctan((np.arange(96) - 47.5) / 400)

    def chords(x, y, radius):
        across = x * np.cos(angle) + y * np.sin(angle)
        along = 200 - x * np.sin(angle) + y * np.cos(angle)
        return 2 * np.sqrt(
            np.maximum(radius**2 - (across * np.cos(fan) - along * np.sin(fan)) ** 2, 0)
        )

    rows = np.arange(ct.frames)[:, None]
    true = 0.05 * chords(1, 2, 18) + np.isin(rows, [11, 12, 70]) * chords(6, -4, 1.5)
    flicker = np.random.default_rng(0).normal(0, 0.05, angle.shape)
    ct.input = "scan.npy"
    np.save(tmp_path / ct.input, ((np.sqrt(1 + 0.8 * true) - 1) / 0.4 + flicker).astype("f4"))
    ct.flags |= FAN | {"angles": "0:360", "center": 47.5, "memory": None, "slab": 16}
    ct.flags |= {"metal": True, "beam_hardening": "auto"}
    return ct


def found_in(summary):
    notes = " ".join(summary["notes"])
    assert "changing beam" in notes
    assert "taken for metal" in notes
    assert summary["beam-hardening"][1] == pytest.approx(0.2, abs=0.03)
    return summary["beam-hardening"], summary["metal-threshold"]


def test_a_resumed_run_and_python(marred, tmp_path):
    whole = found_in(marred.summary("whole.npy"))
    marred.interrupt("out.npy", 32)
    summary = marred.summary("out.npy", resume=True, slab=21)
    assert summary["resumed"] >= 32
    assert found_in(summary) == whole
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")
    result = tl.reconstruct(tmp_path / marred.input, **marred.flags)
    assert np.array_equal(result.volume, np.load(tmp_path / "whole.npy"))


def test_two_ranks(marred, mpirun, tmp_path):
    whole = found_in(marred.summary("whole.npy"))
    assert found_in(json.loads(mpirun(*[marred.line("out.npy", json=True)] * 2).stdout)) == whole
    assert_same(tmp_path / "out.npy", tmp_path / "whole.npy")
