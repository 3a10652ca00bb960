"""Line integrals of rows that the CPU takes in several runs."""

import numpy as np
from ct_support import relative


def test_gaps_across_runs_and_extreme_counts(reconstruct, device):
    counts = np.random.default_rng(1).uniform(100, 1000, (6, 1100)).astype(np.float32)
    counts[0, :3] = 1e-30, 1e30, 1000
    integrals = np.log(1000 / counts.astype(float))
    gaps = [(0, 505, 520), (1, 511, 512), (2, 512, 513), (3, 0, 1030), (4, 500, 1100)]
    for view, first, end in gaps:
        counts[view, first:end] = (0, -5, np.nan)[view % 3]
        good = np.flatnonzero(counts[view] > 0)
        integrals[view] = np.interp(np.arange(1100), good, integrals[view, good])
    flags = {"center": 549.5, "size": 64, "voxel": 16, "precision": "exact", "device": device}
    result = reconstruct(counts, flats=1000, **flags)
    assert result.summary["repaired"] == sum(end - first for _, first, end in gaps)
    assert relative(result.image, reconstruct(integrals, **flags).image) < 1e-5
