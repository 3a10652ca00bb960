"""What `denoise` computes: against scikit-image, in slabs, and when it stops."""

import re

import numpy as np
import pytest
from denoise_support import noisy, phantom, rms
from skimage.restoration import denoise_tv_chambolle


@pytest.mark.parametrize("shape", [(301,), (45, 70), (13, 22, 27)], ids=str)
def test_matches_the_converged_result_of_scikit_image(denoise, shape):
    values = noisy(shape)
    wanted = denoise_tv_chambolle(values.astype("f8"), weight=0.1, eps=0, max_num_iter=4000)
    done = denoise(values, tv_weight=0.1)
    assert (done.values.shape, done.values.dtype) == (shape, "f4")
    assert rms(done.values - wanted) < 0.006 * 0.1
    assert done.summary["residual"] <= done.summary["tolerance"] == 0.003
    assert (done.summary["tv-weight-origin"], done.summary["warnings"]) == ("given", [])


@pytest.mark.parametrize("shape", [(128, 128), (70, 48, 48)], ids=str)
def test_the_weight_defaults_to_the_noise(denoise, shape):
    done = denoise(noisy(shape, 0.05))
    assert done.summary["tv-weight"] == pytest.approx(0.05, rel=0.15)
    assert done.summary["tv-weight-origin"] == "estimated noise"
    assert rms(done.values - phantom(shape)) < 0.025


def test_blank_slices_do_not_hide_the_noise(denoise):
    values = noisy((80, 32, 32))
    values[20:] = 0
    assert denoise(values).summary["tv-weight"] == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize("kind", ["u1", ">i2", "f8", "i8"])
def test_any_type_keeps_its_units(denoise, kind):
    counts = np.round(60 + 50 * noisy((6, 20, 24)))
    wanted = denoise(counts, tv_weight=5).values
    np.testing.assert_array_equal(denoise(counts.astype(kind), tv_weight=5).values, wanted)
    assert wanted.mean() == pytest.approx(counts.mean(), rel=1e-4)


def test_nothing_to_do(denoise):
    values = noisy((4, 9, 9))
    np.testing.assert_array_equal(denoise(values, tv_weight=0).values, values)
    done = denoise(np.full((4, 9, 9), 7))
    assert (done.values == 7).all()
    assert "no noise" in done.summary["warnings"][0]


def test_stopping_early_is_a_warning_unless_it_was_asked_for(denoise):
    early = denoise(noisy((40, 40)), iterations=3).summary
    assert early["iterations-done"] == 3
    assert "before converging" in early["warnings"][0]
    fixed = denoise(noisy((40, 40)), iterations=3, tolerance=0).summary
    assert (fixed["iterations-done"], fixed["residual"], fixed["warnings"]) == (3, None, [])


def least_memory(tomolith, device):
    """As the refusal of a smaller budget gives it."""
    refusal = tomolith.run(
        "denoise", "noisy.npy", output="none.npy", memory="1K", device=device, status=1
    )
    return re.search(r"--memory (\d+M)", refusal.stderr)[1]


def test_slabs_agree_with_the_whole(denoise, tomolith, device):
    values = noisy((101, 72, 80))
    whole = denoise(values)
    parts = denoise(values, memory=least_memory(tomolith, device))
    assert whole.summary["slabs"] == 1
    assert parts.summary["slabs"] >= 3
    assert parts.summary["tv-weight"] == whole.summary["tv-weight"]
    misses = [rms(miss) / whole.summary["tv-weight"] for miss in parts.values - whole.values]
    assert rms(misses) < 0.012
    assert max(misses) < 0.025
    assert 0 < parts.summary["seam"] < 0.025
    assert parts.summary["warnings"] == []


@pytest.mark.parametrize("device", ["cpu"])  # a GPU's smallest budget holds too deep a slab
def test_a_step_between_slabs_is_a_warning(denoise, tomolith, device):
    """A ramp is flattened near each cut, and a large weight takes that past the overlap."""
    ramp = np.arange(96, dtype="f4")[:, None, None] * np.ones((72, 80), "f4")
    flags = {"tv_weight": 100, "iterations": 100, "tolerance": 0}
    assert denoise(ramp, **flags).summary["warnings"] == []
    parts = denoise(ramp, memory=least_memory(tomolith, device), **flags).summary
    assert "slabs differ" in parts["warnings"][0]


def test_memory_is_kept_to(tomolith, tmp_path):
    np.save(tmp_path / "large.npy", np.zeros((400, 256, 256), "u1"))
    flags = {"tv_weight": 1, "iterations": 2, "device": "cpu", "output": "clean.png"}
    assert tomolith.peak_bytes("denoise", "large.npy", memory="120M", **flags) < 120 * 2**20
