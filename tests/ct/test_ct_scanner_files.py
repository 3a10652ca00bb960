"""Nikon and Bruker parameter files as they are found: naming, angle lists, mismatches, `info`."""

from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from cone_beam_support import CONE, assert_balls
from scanner_support import BRUKER, NIKON, PART, balls_for, with_keys, write_projections


@pytest.fixture
def nikon(tmp_path):
    def write(keys=(), numbers=range(1, 91), scan=CONE, folder=".", pattern=PART):
        (tmp_path / "s.xtekct").write_text(with_keys(NIKON, dict(keys)))
        scan = scan.but(views=len(numbers))
        write_projections(tmp_path / folder, pattern, numbers, scan, 6e4, is_nikon=True)
        return "s.xtekct"

    return write


@pytest.mark.parametrize(
    ("keys", "folder", "pattern"),
    [
        ({}, ".", "PART #3_%04d.TIF"),
        ({"InputFolderName": r"D:\CT data\Part\Raw"}, "raw", PART),
        ({"InputFolderName": r"D:\CT data\Part", "Name": "renamed"}, ".", "s_%05d.tiff"),
    ],
)
def test_projections_are_found(nikon, reconstruct, tmp_path, keys, folder, pattern):
    name = nikon(keys, folder=folder, pattern=pattern)
    for other in ("Part #3_2_0001.tif", "Part #3_slice.tif", "flat_0001.tif"):
        tifffile.imwrite(tmp_path / folder / other, np.zeros((5, 5), np.uint8))
    result = reconstruct(name)
    assert_balls(result, balls_for(CONE))
    assert result.warnings == ""


def test_the_copy_in_a_reconstructions_folder(nikon, reconstruct, tmp_path):
    (tmp_path / "s_01").mkdir()
    (tmp_path / nikon()).rename(tmp_path / "s_01/s.xtekct")
    assert_balls(reconstruct("s_01/s.xtekct"), balls_for(CONE))


def test_a_folder_with_nrecons_copy_of_the_log(reconstruct, tomolith, tmp_path):
    scan = CONE.but(row_offset=3.5)
    write_projections(tmp_path / "scan", "part1%04d.tif", range(90), scan, 6e4)
    for name in ("part1.log", "part1_rec.log"):
        (tmp_path / "scan" / name).write_text(BRUKER)
    assert_balls(reconstruct("scan"), balls_for(scan))
    (tmp_path / "scan/part1.log").write_text(BRUKER, encoding="utf-16")
    tomolith.refuses("ct", "scan", output="v.npy", status=1, saying=["part1.log is UTF-16"])


def test_log_in_a_windows_code_page(reconstruct, tmp_path):
    scan = CONE.but(row_offset=3.5)
    text = BRUKER.replace("4.000", "4,000") + "Filter=Al 250 µm\na line of no key\n"
    (tmp_path / "PART1.LOG").write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    write_projections(tmp_path, "part1%04d.tif", range(90), scan, 6e4)
    for other in ("part1_arc.tif", "part100000001.tif", "part1_rec0001.tif"):
        tifffile.imwrite(tmp_path / other, np.zeros((5, 5), np.uint8))
    result = reconstruct("PART1.LOG")
    assert result.summary["volume-center"] == [0, 0, 4]
    assert any("z = 4 mm" in note for note in result.summary["notes"])
    assert_balls(result, balls_for(scan))


@pytest.mark.parametrize("name", ["s.ang", "_ctdata.txt"])
def test_angle_file_wins_over_the_step(nikon, reconstruct, tmp_path, name):
    header = "Projections\tFrames\tExposure(ms)\n90\t1\t500\nProjection\tAngle(deg)\tTime(s)\n"
    header, row = (
        ("Proj\tAngle(deg)\n", "{}: {}\n") if name == "s.ang" else (header, "{}\t{}\t7.5\n")
    )
    (tmp_path / name).write_text(header + "".join(row.format(i + 1, 4 * i) for i in range(91)))
    assert_balls(reconstruct(nikon({"AngularStep": 1})), balls_for(CONE))


def test_binned_and_thinned_projections(nikon, reconstruct):
    keys = {"DetectorPixelsX": 256, "DetectorPixelsY": 160, "Projections": 900, "AngularStep": 0.4}
    keys |= {"DetectorPixelSizeX": 0.5, "DetectorPixelSizeY": 0.5}
    result = reconstruct(nikon(keys, range(1, 901, 10)))
    assert_balls(result, balls_for(CONE))
    assert "binned by 4" in result.notes
    assert "one in 10" in result.notes


def test_flags_win(nikon, reconstruct):
    name = nikon({"SrcToObject": 100, "WhiteLevel": 100, "Projections": 500})
    assert_balls(reconstruct(name, source_axis=200, flats=6e4, angles="-180:180"), balls_for(CONE))


@pytest.mark.parametrize(
    ("keys", "numbers", "saying"),
    [
        ({}, range(1, 10), ["90 x 40 x 64", "9 x 40 x 64", "--angles"]),
        ({"Projections": 3}, [1, 2, 4], ["without gaps"]),
        ({"Projections": 3, "DetectorPixelsX": 100}, [1, 2, 3], ["3 x 40 x 100", "3 x 40 x 64"]),
        ({"Name": "other"}, [1], ["other_", "no such TIFF"]),
        ({"SrcToObject": ""}, [1], ["SrcToObject", "[XTekCT]"]),
        ({"SrcToObject": "200\nSrcToObject=300"}, [1], ["SrcToObject", "200", "300"]),
        ({"DetectorPixelsX": "1e30"}, [1], ["DetectorPixelsX"]),
    ],
)
def test_mismatches(tomolith, nikon, keys, numbers, saying):
    tomolith.refuses("ct", nikon(keys, numbers), output="v.npy", status=1, saying=saying)


@pytest.mark.parametrize("name", ["scan", "scan/"])
def test_a_folder_stands_for_its_parameter_file(tomolith, reconstruct, tmp_path, name):
    folder = tmp_path / "scan"
    write_projections(folder, PART, range(1, 91), CONE, 6e4, is_nikon=True)
    (folder / "s.xtekct").write_text(NIKON)
    (folder / "copy.log").write_text("Copied 90 files.")
    (folder / "earlier.xtekct").write_text(with_keys(NIKON, {"Name": "gone"}))
    assert_balls(reconstruct(name), balls_for(CONE))
    assert tomolith.summary("info", name, dataset="Part")["format"] == "TIFF folder"
    tomolith.refuses(
        "ct", name, output="scan/" + PART % 1, force=True, status=2, saying=["part of"]
    )
    (folder / "t.xtekct").write_text(NIKON)
    tomolith.refuses("ct", name, output="v.npy", status=2, saying=["s.xtekct", "t.xtekct"])


def test_slices_beside_a_copy_of_the_log_are_no_scan(tomolith, tmp_path):
    write_projections(tmp_path, "part1%04d.tif", range(90), CONE, 6e4)
    write_projections(tmp_path / "rec", "part1_rec%04d.tif", range(4), CONE.but(views=4), 6e4)
    copy = BRUKER + "[File name convention]\nFilename Prefix=part1_rec\n"
    (tmp_path / "rec/part1_rec.log").write_text(copy)
    assert tomolith.summary("info", "rec")["file-shape"] == [4, 40, 64]


def test_sketch_is_to_scale(tomolith, tmp_path):
    name = "<a&b>.xtekct"
    (tmp_path / name).write_text(with_keys(NIKON, {"SrcToObject": 100}))
    shown = tomolith.run("info", name, output="setup.svg").stdout
    (line,) = (it for it in shown.split("from the side")[0].splitlines() if it.startswith("  S"))
    assert (line.index("+") - 2) / (line.index("D") - 2) == pytest.approx(0.25, abs=0.02)

    page = ElementTree.parse(tmp_path / "setup.svg").getroot()
    assert name in [it.text for it in page]

    def points(part, view):
        path = [it.get("d") for it in page if it.get("class") == part][view]
        return np.array(path.replace("M", " ").replace("L", " ").split(), float).reshape(-1, 2)

    scale = (points("detector", 0)[0, 0] - points("source", 0)[0, 0]) / 400
    for part, view, extents in [
        ("detector", 0, [0, 128]),
        ("detector", 1, [0, 80]),
        ("volume", 1, [32, 20]),
        ("orbit", 0, [200, 200]),
    ]:
        assert np.ptp(points(part, view), axis=0) / scale == pytest.approx(extents, abs=0.3)


def test_a_white_level_with_a_thousands_mark(nikon, tomolith):
    name = nikon({"WhiteLevel": "60,000"})
    tomolith.refuses("ct", name, output="v.npy", status=1, saying=["WhiteLevel", "comma"])


def test_force_replaces_a_result_but_no_projection(nikon, tomolith):
    name = nikon()
    flags = {"force": True, "size": 16, "slices": "0:2"}
    tomolith.refuses("ct", name, output=PART % 1, status=2, saying=["is part of"], **flags)
    for _ in range(2):
        tomolith.run("ct", name, output="s_v2.tif", **flags)
