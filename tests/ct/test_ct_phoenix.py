"""phoenix .pca files: a small one, and real ones with scans simulated for them."""

import pytest
from cone_beam_support import CONE, Cone, assert_balls
from scanner_support import balls_for, with_keys, write_projections

PCA = """[Geometry]
FDD=400
FOD=200
VoxelSizeX=1.00000001
Tilt=0
[CT]
NumberImages=90
StartImg=1
RotationSector=360.000
Level=-1
[CalibValue]
NumberImages=18
[Image]
Top=0
Bottom=39
DimX=64
DimY=40
FreeRay=9000
[Helixscan]
Active=0
[Detector]
PixelsizeX=1
NrPixelsX=128
NrPixelsY=40
""".replace("\n", "\r\n")
# Views, rows, columns, source-axis, source-detector, voxel, open beam.
FILES = {
    "small_990x1000": (1500, 1000, 990, 94.5885625, 811.38813585, 0.02331524, 2817),
    "full_2024": (1800, 2024, 2024, 163.1925, 802.77534791, 0.04065708, 5909),
    "shift_2006x2016": (2200, 2016, 2006, 31.678875, 807.66599135, 0.00784455, 3931),
    "multiscan": (2000, 2024, 2014, 234.9125625, 802.77534791, 0.05852511, 2698),
    "unfinished": (1000, 1100, 2006, 12.75573442, 802.14943374, 0.00318039, 1231),
}


@pytest.mark.parametrize(("views", "height"), [(90, 40), (91, 48)])
def test_a_scan_and_its_folder(reconstruct, tmp_path, views, height):
    scan = CONE.but(views=views, stop=4 * views, offset=2, row_offset=(height - 40) / 2)
    write_projections(tmp_path / "scan", "part 7%05d.tif", range(1, views + 1), scan, 9000)
    (tmp_path / "scan/part 7.pca").write_text(with_keys(PCA, {"NrPixelsY": height}))
    result = reconstruct("scan")
    assert_balls(result, balls_for(scan))
    assert (result.summary["pixel"], result.warnings) == (2, "")


def test_a_renamed_file(reconstruct, tomolith, tmp_path):
    scan = CONE.but(views=90, stop=360)
    write_projections(tmp_path / "scan", "part 7%05d.tif", range(1, 91), scan, 9000)
    (tmp_path / "scan/renamed.pca").write_text(PCA)
    assert_balls(reconstruct("scan"), balls_for(scan))
    (tmp_path / "scan/another.pca").write_text(PCA)
    tomolith.refuses("ct", "scan", output="v.npy", status=1, saying=["not the names", "--dataset"])


@pytest.mark.parametrize(
    ("keys", "saying"),
    [
        ({"Active": 1}, "[Helixscan]"),
        ({"Tilt": 2}, "Tilt=2"),
        ({"DimX": ""}, "'DimX' under [Image]"),
    ],
)
def test_refusals(tomolith, tmp_path, keys, saying):
    (tmp_path / "s.pca").write_text(with_keys(PCA, keys))
    tomolith.refuses("ct", "s.pca", output="v.npy", status=1, saying=[saying])


@pytest.mark.parametrize("name", FILES)
def test_real_files(tomolith, reconstruct, tmp_path, measured, name):
    """The copy has 64 columns and 100 views, over the same field."""
    path = measured("ct/phoenix-pca") / f"{name}.pca"
    views, rows, columns, *distances, voxel, white = FILES[name]
    summary = tomolith.summary("info", path)
    assert (summary["shape"], summary["warnings"]) == ([views, rows, columns], [])
    keys = ("source-axis", "source-detector", "pixel", "center-row", "flats", "angle-step")
    expected = [*distances, 0.2, (rows - 1) / 2, white, 360 / views]
    assert [summary[key] for key in keys] == pytest.approx(expected, rel=1e-7)

    factor = columns / 64
    scan = Cone(101, round(rows / factor), 64, 0.2 * factor, *distances, stop=363.6, offset=0.75)
    small = {"DimX": 64, "DimY": scan.rows, "NumberImages": 100}
    small |= {"VoxelSizeX": voxel * factor, "VoxelSizeY": voxel * factor}
    (tmp_path / path.name).write_text(with_keys(path.read_bytes().decode(), small))
    write_projections(tmp_path, name + "%05d.tif", range(1, 102), scan, white)
    assert_balls(reconstruct(path.name), balls_for(scan), tolerance=0.03, voxels=0.3)
