"""Bruker's optical axis, thermal shifts, tiles and sub-scans."""

import numpy as np
import pytest
from cone_beam_support import BALLS, CONE, assert_balls
from PIL import Image
from scanner_support import BRUKER, balls_for, with_keys, write_counts, write_projections

LOG = with_keys(BRUKER, {"Optical Axis (line)": 19.5})
TALL = [(12, 6, 24, 8, 0.02), (-13, 10, 11, 7, 0.03), (-3, -16, -12, 6, 0.04), (5, 9, -27, 7, 0.03)]


@pytest.mark.parametrize("line", [13, 26], ids=["from the bottom", "from the top"])
@pytest.mark.parametrize(("views", "step"), [(90, 4), (100, 2)], ids=["full", "short"])
def test_the_data_choose_where_the_optical_axis_counts_from(
    reconstruct, tmp_path, line, views, step
):
    scan = CONE.but(views=views, stop=views * step, row_offset=6.5)
    keys = {"Optical Axis (line)": line, "Number Of Files": views, "Rotation Step (deg)": step}
    (tmp_path / "s.log").write_text(with_keys(BRUKER, keys))
    write_projections(tmp_path, "part1%04d.tif", range(views), scan, 6e4)
    result = reconstruct("s.log")
    assert (result.summary["center-row"], result.summary["volume-center"]) == (26, [0, 0, 7])
    assert_balls(result, balls_for(scan), tolerance=0.02, voxels=0.2)


def test_without_evidence_it_counts_from_the_bottom(reconstruct, tmp_path):
    (tmp_path / "s.log").write_text(BRUKER)
    rod = CONE.but(rows=1).project([(8, 3, 0, 12, 0.02)])
    write_counts(tmp_path, "part1%04d.tif", range(90), np.repeat(rod, 40, axis=1), 6e4)
    result = reconstruct("s.log")
    assert result.summary["center-row"] == 23
    assert "--center-row 16" in result.notes


def write_shifts(path, shifts):
    header = (
        f"Format,  CSV\r\nProperty of the curves, 2 {len(shifts)} 1.0 1.0 \r\nCURVE, Y1, Y2\r\n"
    )
    rows = (f"{view:f}, {x:f}, {y:f}\r\r\n" for view, (x, y) in enumerate(shifts))
    path.write_bytes((header + "".join(rows)).encode())


@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (-1, -1), (0, 0)], ids=str)
def test_thermal_shifts(reconstruct, tmp_path, signs):
    """A detector that has moved right needs its image moved right too."""
    shifts = np.linspace((-2, 3), (0, 0), 90)
    vectors = CONE.vectors()
    right, down = (shifts * signs).T[..., None]
    vectors[:, 3:6] += right * vectors[:, 6:9] + down * vectors[:, 9:]
    write_counts(tmp_path, "part1%04d.tif", range(90), CONE.project(BALLS, vectors), 6e4)
    (tmp_path / "s.log").write_text(LOG)
    write_shifts(tmp_path / "part1_TS.csv", shifts)
    result = reconstruct("s.log")
    assert_balls(result, BALLS)
    assert result.warnings == ""


def test_shifts_of_another_scan(tomolith, tmp_path):
    write_projections(tmp_path, "part1%04d.tif", range(90), CONE, 6e4)
    (tmp_path / "s.log").write_text(LOG)
    write_shifts(tmp_path / "part1_TS.csv", np.zeros((50, 2)))
    tomolith.refuses("ct", "s.log", output="v.npy", status=1, saying=["_TS.csv", "90 views"])


@pytest.mark.parametrize(
    ("names", "columns"), [(("_Left", "_Right"), 64), (("_Right", "_Left"), 36)]
)
def test_tiles(tomolith, reconstruct, tmp_path, names, columns):
    tiles = "Number Of Horizontal Offset Positions=2\nHorizontal Overlap (pixel)=8\n"
    (tmp_path / "s.log").write_text(with_keys(LOG, {"Number Of Columns": columns}) + tiles)
    whole = CONE.project(BALLS)
    for name, tile in zip(names, (whole[..., :36], whole[..., 28:]), strict=True):
        write_counts(tmp_path, f"part1{name}%04d.tif", range(90), tile, 6e4)
    assert_balls(reconstruct("s.log"), BALLS)
    (tmp_path / "part1_Right0089.tif").unlink()
    tomolith.refuses("ct", "s.log", output="v.npy", status=1, saying=["position 2"])


@pytest.fixture
def oversize(tmp_path):
    """Three sub-scans, each with its own axis."""

    def write(rise=22.5, has_logs=True, stop=360, sway=0):
        more = "Number of connected scans=3\nNumber of lines to be reconstructed=22.5\n"
        for i in range(3):
            text = with_keys(LOG, {"Filename Prefix": f"s~{i:02}"}) + more
            (tmp_path / "s.log").write_text(text)
            if has_logs:
                text = text.replace("=22.5", "=20") + f"Scanning position={5 + 22.5 * i} mm\n"
                (tmp_path / f"s~{i:02}.log").write_text(text)
            balls = [
                (x + sway * i, y - sway * i / 2, z - rise * (i - 1), *rest)
                for x, y, z, *rest in TALL
            ]
            integrals = CONE.but(offset=1.5 * i - 1, stop=stop).project(balls)
            write_counts(tmp_path, f"s~{i:02}%04d.tif", range(90), integrals, 6e4)
        return "s.log"

    return write


@pytest.mark.parametrize(
    "how", [{}, {"sway": 2.6}, {"rise": -22.5, "has_logs": False, "stop": -360}], ids=str
)
def test_sub_scans_are_joined(oversize, reconstruct, how):
    result = reconstruct(oversize(**how))
    assert result.image.shape == (85, 64, 64)
    assert (result.summary["sub-scans"], bool(result.summary["kernel"])) == (3, True)
    assert_balls(result, TALL, tolerance=0.02, voxels=0.15)
    assert result.warnings == ""


def test_a_joined_volume_takes_the_flags_of_any_other(oversize, reconstruct):
    whole = reconstruct(oversize(), mask=True).image
    part = reconstruct(".", mask=True, slices="20:70", output_type="u16")
    values = part.summary["value-slope"] * part.image + part.summary["value-intercept"]
    assert values == pytest.approx(whole[20:70], abs=2e-5)


def test_a_sweep_joins_the_sub_scans(oversize, tomolith, reconstruct, tmp_path):
    middle = reconstruct(oversize(), filter="hann", slices="20:40").image[10]
    tomolith.run("ct", ".", sweep="filter=hann", slices="20:40", output="sheet.png")
    with Image.open(tmp_path / "sheet.png") as picture:
        assert np.corrcoef(np.array(picture)[-68:-4, 4:68].ravel(), middle.ravel())[0, 1] > 0.999


def test_a_joined_volume_takes_any_grid(oversize, reconstruct):
    whole = reconstruct(oversize()).image
    thick = reconstruct(".", size="60x44", slice_spacing=5).image
    means = whole.reshape(17, 5, 64, 64).mean(axis=1)[:, 10:54, 2:62]
    assert np.linalg.norm(thick - means) < 0.1 * np.linalg.norm(means)


def test_one_sub_scan(oversize, tomolith, reconstruct, tmp_path):
    top = [(12, 6, 1.5, 8, 0.02)]
    assert_balls(reconstruct(oversize(), dataset="~02"), top)
    assert_balls(reconstruct("s~02.log"), top)
    for path in tmp_path.glob("s~01*.tif"):
        path.unlink()
    tomolith.refuses("ct", "s.log", output="v.npy", status=1, saying=["~01", "--dataset"])


@pytest.mark.parametrize(
    "key", ["Scanning Trajectory=SPIRAL", "Image crop origin Y=8", "High Aspect Ratio=YES"]
)
def test_a_key_that_cannot_be_applied(tomolith, tmp_path, key):
    (tmp_path / "s.log").write_text(LOG + key)
    tomolith.refuses("ct", "s.log", output="v.npy", status=1, saying=[key])


def test_a_calibrated_voxel_sets_the_pitch(tomolith, tmp_path):
    (tmp_path / "s.log").write_text(LOG + "Image Pixel Size (um)=1030")
    summary = tomolith.summary("info", "s.log")
    assert (summary["voxel"], summary["warnings"]) == (pytest.approx(1.03), [])
