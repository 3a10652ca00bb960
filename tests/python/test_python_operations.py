"""Gathers, differences, denoising, sparse products and the probe, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.sparse
import tomolith as tl
from python_support import error, noise


@pytest.mark.parametrize("shape", [(30,), (9, 11), (5, 6, 7)], ids=str)
def test_gather_and_differences(kind, shape, device):
    options = {"device": device, "precision": "exact"}
    image, positions = noise(*shape), 3 + 3 * noise(4, 20, len(shape), seed=1)
    for border, mode in [("clamp", "nearest"), ("zero", "grid-constant")]:
        found = tl.gather(kind.put(image), positions, border=border, **options)
        wanted = scipy.ndimage.map_coordinates(image, positions.T, order=1, mode=mode).T
        assert error(kind.get(found), wanted) < 1e-5
    field = np.stack(
        [np.diff(image, axis=i, append=image.take([-1], axis=i)) for i in range(image.ndim)]
    )
    assert error(kind.get(tl.gradient(kind.put(image), **options)), field) < 1e-6
    divergence = kind.get(tl.divergence(kind.put(field), **options))
    assert np.vdot(image, divergence) == pytest.approx(-np.vdot(field, field), rel=1e-4)


def test_denoise(device):
    clean = np.kron(np.eye(2, dtype=np.float32), np.ones((30, 30), np.float32))
    image = clean + 0.1 * noise(60, 60)
    assert tl.estimate_noise(image) == pytest.approx(0.1, rel=0.1)
    before = error(image, clean)
    assert tl.denoise(image, out=image, device=device) is image
    assert error(image, clean) < before / 3


def test_sparse_product(kind, device):
    dense, vector = noise(40, 30) * (noise(40, 30, seed=1) > 1), noise(30)
    rows = scipy.sparse.csr_array(dense)
    parts = (rows.data.tolist(), rows.indices.astype(np.uint16), rows.indptr)
    for found in (
        tl.sparse_product(rows.tocoo(), kind.put(vector), device=device),
        tl.SparseMatrix(parts, (40, 30), device=device) @ kind.put(vector),
    ):
        assert error(kind.get(found), dense @ vector) < 1e-3
    with pytest.raises(ValueError, match="do not fit"):
        tl.SparseMatrix(parts, (41, 30))
    with pytest.raises(ValueError, match="column"):
        tl.SparseMatrix(parts, (40, 20)) @ vector[:20]


def test_probe(device):
    (result,) = tl.probe(indices=np.arange(1024).reshape(256, 4), device=device)
    points = [point for series in result.series.values() for point in series]
    assert result.question == 0 and result.verdict and points
    assert all(0 < point.low <= point.value <= point.high for point in points)
    with pytest.raises(ValueError, match="whole number"):
        tl.probe(indices=[[0.5]], device=device)
