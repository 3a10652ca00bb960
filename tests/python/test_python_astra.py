"""Geometry.from_astra(), against ASTRA's own projections and vectors."""

import numpy as np
import pytest
import tomolith as tl
from numpy.testing import assert_allclose
from python_support import TURN, error

astra = pytest.importorskip("astra")
PLANE = astra.create_vol_geom(40, 40, -8, 12, -13, 7)
BOX = astra.create_vol_geom(40, 40, 24, -8, 12, -13, 7, -5, 7)
CONE = astra.create_proj_geom("cone", 0.9, 1.1, 30, 64, TURN, 90, 50)
SLABS = astra.create_proj_geom("parallel3d", 0.6, 0.5, 24, 64, TURN / 2)


def blob(*shape):
    """Smooth, and off the middle along every axis."""
    places = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    offsets = (0.3, -0.2, 0.1)
    return np.exp(-12 * sum((it - at) ** 2 for it, at in zip(places, offsets, strict=False)))


def helix():
    made = astra.geom_2vec(CONE)
    made["Vectors"][:, [2, 5]] += np.linspace(-3, 3, len(TURN))[:, None]
    return made


SCANS_3D = {
    "cone": CONE,
    "shifted": astra.geom_postalignment(CONE, (2.5, -1.5)),
    "helix": helix(),
    "parallel": astra.geom_postalignment(SLABS, (1.5, 2)),
}


@pytest.mark.parametrize("shift", [None, 2.5])
@pytest.mark.parametrize("words", [("parallel", 0.6, 64, TURN), ("fanflat", 0.9, 64, TURN, 90, 50)])
def test_2d(words, shift):
    scan = astra.create_proj_geom(*words)
    scan = astra.geom_postalignment(scan, shift) if shift else scan
    projector = astra.create_projector("line" + "_fanflat" * (len(words) > 4), scan, PLANE)
    _, wanted = astra.create_sino(blob(40, 40), projector)
    assert error(tl.project(blob(40, 40), tl.Geometry.from_astra(scan, PLANE)), wanted) < 0.02


@pytest.mark.parametrize("name", SCANS_3D)
def test_3d_rays_are_where_astra_puts_them(name):
    """Through the closed form of a ball, which needs no GPU."""
    scan = SCANS_3D[name]
    vectors = (scan if "Vectors" in scan else astra.geom_2vec(scan))["Vectors"]
    source, middle, across, up = vectors.reshape(-1, 1, 1, 4, 3).transpose(3, 0, 1, 2, 4)
    rows, columns = np.ogrid[: scan["DetectorRowCount"], :64]
    pixels = middle + across * (columns - 31.5)[..., None] + up * (rows - rows.mean())[..., None]
    rays = source if name == "parallel" else pixels - source
    miss = np.cross(pixels - (3, -2, 1.5), rays / np.linalg.norm(rays, axis=-1, keepdims=True))
    wanted = 2 * np.sqrt(np.maximum(9 - (miss**2).sum(axis=-1), 0))

    x, y, z = np.ogrid[-7.75:12:0.5, -12.75:7:0.5, -4.75:7:0.5]
    ball = np.clip(0.5 + 2 * (3 - np.sqrt((x - 3) ** 2 + (y + 2) ** 2 + (z - 1.5) ** 2)), 0, 1).T
    geometry = tl.Geometry.from_astra(scan, BOX)
    assert (geometry.vectors is not None) == (name == "helix")
    assert error(tl.project(ball[:, ::-1], geometry), wanted) < 0.08


@pytest.mark.parametrize("name", SCANS_3D)
def test_3d(name):
    if not astra.use_cuda():
        pytest.skip("ASTRA needs a GPU for 3D")
    volume = blob(24, 40, 40)
    _, wanted = astra.create_sino3d_gpu(volume, SCANS_3D[name], BOX)
    found = tl.project(volume[:, ::-1], tl.Geometry.from_astra(SCANS_3D[name], BOX))
    assert_allclose(found.transpose(1, 0, 2), wanted, atol=0.02 * wanted.max())


def test_rectangles_and_thick_slices():
    scan, plane = astra.create_proj_geom("parallel", 0.6, 64, TURN), astra.create_vol_geom(21, 34)
    _, wanted = astra.create_sino(blob(21, 34), astra.create_projector("linear", scan, plane))
    assert error(tl.project(blob(21, 34), tl.Geometry.from_astra(scan, plane)), wanted) < 0.02
    box = tl.Geometry.from_astra(CONE, astra.create_vol_geom(20, 30, 4, -15, 15, -10, 10, -6, 6))
    assert (box.volume_shape, box.slice_spacing_mm) == ((4, 20, 30), 3)


def test_what_has_no_counterpart_is_refused():
    wobbling = astra.geom_2vec(astra.create_proj_geom("parallel", 1, 64, TURN))
    wobbling["Vectors"][5, 2] += 0.5
    for scan, volume, saying in [
        (wobbling, PLANE, "upright detector"),
        (CONE, astra.create_vol_geom(40, 30, 24, -9, 9, -9, 9, -6, 6), "square"),
        (SLABS, BOX, "level with one detector row"),
        (BOX, CONE, "projection's first"),
    ]:
        with pytest.raises(ValueError, match=saying):
            tl.Geometry.from_astra(scan, volume)
