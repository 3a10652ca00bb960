"""The default volume covers what was scanned."""

import numpy as np
import pytest
from cone_beam_support import BALLS, CONE, assert_balls
from ct_support import PARALLEL, THREE, assert_discs, every_geometry


@every_geometry
@pytest.mark.parametrize(("voxel", "size"), [(0.3, 214), (0.8, 80)])
def test_another_voxel_keeps_the_field(reconstruct, scan, voxel, size):
    image = reconstruct(scan.project(THREE), scan, voxel=voxel).image
    assert image.shape == (size, size)
    assert_discs(image, voxel, THREE, tolerance=0.01)


def test_a_field_a_little_wider_than_the_detector(reconstruct):
    scan, rim = PARALLEL.but(views=360, stop=360, offset=16), [(35, 0, 3, 0.02)]
    assert_discs(reconstruct(scan.project(rim), scan, voxel=0.4).image, 0.4, rim, tolerance=0.01)


@pytest.mark.parametrize(
    ("rows", "columns", "flags", "shape"),
    [
        (3, 1, {"pixel": "1,3"}, (81, 129, 129)),
        (1, 3, {"pixel": "3,1"}, (27, 43, 43)),
        (1, 1, {"pixel": 1, "voxel": 1.5}, (27, 43, 43)),
    ],
    ids=["tall", "wide", "coarse"],
)
def test_the_height_follows_pixels_and_voxels(reconstruct, rows, columns, flags, shape):
    scan = CONE.but(rows=81, columns=129, pixel=1, views=60)
    lines = scan.project(BALLS)[:, rows // 2 :: rows, columns // 2 :: columns]
    middle = {"center": lines.shape[2] // 2, "center_row": None}
    result = reconstruct(lines, scan, **flags | middle)
    assert result.image.shape == shape
    assert_balls(result, BALLS, tolerance=0.03, voxels=0.4)


@pytest.mark.parametrize("has_vectors", [False, True])
def test_a_central_row_near_the_edge(reconstruct, tmp_path, has_vectors):
    scan, balls = CONE.but(row_offset=18.2), [(8, 4, 29, 6, 0.02), (-9, 0, 8, 6, 0.03)]
    np.savetxt(tmp_path / "vectors.txt", scan.vectors())
    flags = {"vectors": "vectors.txt"} if has_vectors else scan.flags()
    result = reconstruct(scan.project(balls), **flags)
    assert (result.summary["method"], result.summary["volume-center"]) == ("fbp", [0, 0, 18])
    assert "z = 18 mm" in result.notes
    assert_balls(result, balls, tolerance=0.03, voxels=0.3)
    given = reconstruct(scan.project(balls), **flags, slice_count=3)
    assert given.summary["volume-center"] == [0, 0, 0]


def test_a_helix_is_covered_from_end_to_end(reconstruct, tmp_path):
    scan = CONE.but(rows=8, columns=24, pixel=4, views=120, stop=1440)
    vectors, balls = scan.vectors(), [(6, 0, 21, 8, 0.02), (-5, 4, 51, 8, 0.03)]
    vectors[:, [2, 5]] += np.linspace(10, 62, 120)[:, None]
    np.savetxt(tmp_path / "vectors.txt", vectors)
    result = reconstruct(scan.project(balls, vectors), vectors="vectors.txt")
    assert result.summary["scan-kind"] == "helix"
    assert result.image.shape == (24, 24, 24)
    assert_balls(result, balls, tolerance=0.05, voxels=0.3)


def test_simulate_and_project_agree_with_a_moved_volume(tomolith):
    beam = CONE.but(row_offset=-12).flags()
    tomolith.run(
        "simulate",
        "ct",
        **beam,
        shape="90,40,64",
        phantom="balls",
        output="s.h5",
        truth="truth.tif",
    )
    tomolith.run("ct", "s.h5", output="volume.h5")
    tomolith.run("project", "volume.h5", **beam, shape="90,40,64", output="again.h5")
    assert tomolith.summary("compare", "volume.h5", "truth.tif")["correlation"] > 0.9
    assert tomolith.summary("compare", "again.h5", "s.h5")["relative"] < 0.1


def test_too_many_voxels_are_refused(tomolith, save):
    name = save(PARALLEL.project(THREE))
    tomolith.refuses("ct", name, voxel=1e-4, output="v.npy", status=2, saying=["--size"])
