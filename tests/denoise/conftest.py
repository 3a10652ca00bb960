"""Denoising an array through the command."""

from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def denoise(tomolith, tmp_path, device):
    def run(values, **flags):
        np.save(tmp_path / "noisy.npy", values)
        summary = tomolith.summary(
            "denoise", "noisy.npy", output="clean.npy", force=True, device=device, **flags
        )
        return SimpleNamespace(values=np.load(tmp_path / "clean.npy"), summary=summary)

    return run
