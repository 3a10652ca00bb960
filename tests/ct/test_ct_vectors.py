"""Geometries given view by view, and the orbits that `simulate ct` makes of them."""

import h5py
import numpy as np
import pytest
import scipy.io
from cone_beam_support import BALL, BALLS, CONE, assert_balls

SMALL = CONE.but(views=24, rows=12, columns=16, pixel=8, lean=3)


@pytest.mark.parametrize("stop", [360, -360])
@pytest.mark.parametrize("steps", [(1, 1), (1, -1), (-1, 1)], ids=["plain", "upward", "mirrored"])
def test_orientation(reconstruct, tmp_path, device, stop, steps):
    scan = CONE.but(stop=stop, yaw=4, lean=-3, offset=2, row_offset=-1.5)
    vectors = scan.vectors() * np.repeat([1, 1, *steps], 3)
    np.savetxt(tmp_path / "vectors.txt", vectors)
    result = reconstruct(scan.project(BALLS, vectors), vectors="vectors.txt", device=device)
    assert_balls(result, BALLS, voxels=0.15)
    assert result.summary["geometry"] == "cone"
    assert result.warnings == ""


def test_scale_and_views(reconstruct, tmp_path, device):
    scan = CONE.but(views=180, pixel=0.4, source_axis=180, source_detector=1260)
    balls = [(0.6, -0.3, 0.2, 0.6, 0.02)]
    np.save(tmp_path / "vectors.npy", scan.vectors())
    integrals = scan.project(balls)
    integrals[::2] = 0
    result = reconstruct(integrals, vectors="vectors.npy", views="1:180:2", device=device)
    assert result.summary["voxel"] == pytest.approx(0.0571, rel=1e-3)
    assert_balls(result, balls)


def lines(vectors, separator, number="{:.12g}".format):
    return [separator.join(map(number, row)) for row in vectors]


HEADER = "srcX,srcY,srcZ,dX,dY,dZ,uX,uY,uZ,vX,vY,vZ"
TEXTS = {
    "csv": lambda it: "\r\n".join([f"\ufeff{HEADER}", *lines(it, ",")]),
    "indexed": lambda it: "\n".join([f",{HEADER}", *lines(np.c_[range(len(it)), it], ",")]),
    "decimal commas": lambda it: "\n".join(lines(it, ";")).replace(".", ","),
    "lists": lambda it: "# mm\n[[" + "],\n [".join(lines(it, ", ")) + "]]\n\n",
}


@pytest.mark.parametrize("form", [*TEXTS, "mat", "parts"])
def test_files_as_people_save_them(reconstruct, tmp_path, form):
    vectors = SMALL.vectors()
    np.save(tmp_path / "clean.npy", vectors)
    name = {"mat": "v.mat", "parts": "v.npy"}.get(form, "v.txt")
    if form == "mat":
        scipy.io.savemat(tmp_path / name, {"Vectors": vectors})
    elif form == "parts":
        np.save(tmp_path / name, vectors.reshape(-1, 4, 3))
    else:
        (tmp_path / name).write_text(TEXTS[form](vectors))
    clean = reconstruct(SMALL.project(BALLS), vectors="clean.npy").image
    assert clean.max() > 0.02
    assert np.allclose(reconstruct("scan.npy", vectors=name).image, clean, atol=1e-6)


@pytest.mark.parametrize(
    ("spoil", "status", "saying"),
    [
        (lambda it: it[:20], 1, ["20 views", "24"]),
        (lambda it: it.T, 1, ["12 rows of 24"]),
        (lambda it: it * np.repeat([1, 1, 1, np.nan], 3), 1, ["line 1", "NaN"]),
        (lambda it: it * np.repeat([1, 1, 1, 0], 3), 2, ["view 0", "no plane"]),
    ],
)
def test_bad_vectors(tomolith, save, tmp_path, spoil, status, saying):
    np.savetxt(tmp_path / "v.txt", spoil(SMALL.vectors()))
    name = save(SMALL.project(BALL))
    tomolith.refuses("ct", name, vectors="v.txt", output="v.npy", status=status, saying=saying)


@pytest.mark.parametrize(
    "flag", [{"geometry": "fan"}, {"pixel": 1}, {"angles": "0:360"}, {"center": 7}, {"lean": 1}]
)
def test_flags_that_contradict_vectors(tomolith, save, flag):
    flags = flag | {"vectors": save(SMALL.vectors(), "v.npy"), "output": "out.npy"}
    name = save(SMALL.project(BALL))
    tomolith.refuses("ct", name, **flags, status=2, saying=["vectors", f"--{next(iter(flag))}"])


def test_simulated_scan_keeps_its_vectors(tomolith, reconstruct, tmp_path):
    np.save(tmp_path / "v.npy", SMALL.vectors())
    tomolith.run("simulate", "ct", vectors="v.npy", shape="24,12,16", output="scan.h5")
    with h5py.File(tmp_path / "scan.h5") as file:
        assert np.array_equal(file["exchange/cone_vectors"], SMALL.vectors())
        integrals = file["exchange/data"][:]
    own = reconstruct("scan.h5").image
    assert own.max() > 0.005
    assert np.array_equal(own, reconstruct(integrals, vectors="scan.h5").image)


@pytest.mark.parametrize(("helix", "slant"), [(30, 25), (0, 25)])
def test_helix_and_laminography(tomolith, tmp_path, helix, slant):
    flags = SMALL.but(lean=0, stop=720).flags() | {"helix": helix, "laminography": slant}
    tomolith.run("simulate", "ct", **flags, shape="24,12,16", output="scan.h5")
    rise = helix * (np.arange(24) - 11.5) / 12
    with h5py.File(tmp_path / "scan.h5") as file:
        vectors = file["exchange/cone_vectors"][:]
    source, middle, right, down = vectors.reshape(-1, 4, 3).swapaxes(0, 1)
    assert source[:, 2] == pytest.approx(rise - 200 * np.sin(np.radians(slant)))
    assert (source + middle) / 2 == pytest.approx(np.outer(rise, [0, 0, 1]), abs=1e-9)
    assert np.cross(right, down) == pytest.approx((middle - source) * 64 / 400, abs=1e-9)
    assert source[3, :2] == pytest.approx([200 * np.cos(np.radians(slant)), 0], abs=1e-9)


def test_fdk_of_laminography_gets_a_warning(reconstruct):
    result = reconstruct(SMALL.project(BALL), SMALL, laminography=25, method="fbp")
    assert "steeply slanted" in result.warnings
