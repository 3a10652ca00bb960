"""Series of DICOM images, as pydicom and SimpleITK read and write them."""

import numpy as np
import pydicom
import pytest
import SimpleITK
from ct_support import MU, PARALLEL, THREE
from dicom_support import STUDY, assert_valid, image_files, read_series, save_series
from pydicom.dataset import Dataset

STORED = np.random.default_rng(2).integers(0, 4000, (4, 6, 10)).astype(np.uint16)
FLAGS = PARALLEL.flags() | {"device": "cpu", "size": "96x80", "volume_center": "2,-1"}


def by_itk(folder):
    return SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def assert_same_place(image, other):
    for get in ("GetOrigin", "GetSpacing", "GetDirection", "GetSize"):
        assert getattr(image, get)() == pytest.approx(getattr(other, get)(), abs=1e-4)


@pytest.fixture
def values_of(tomolith, tmp_path):
    def read(name, **flags):
        tomolith.run("denoise", name, tv_weight=0, output="read.npy", force=True, **flags)
        return np.load(tmp_path / "read.npy")

    return read


@pytest.mark.parametrize(
    ("flags", "step"),
    [
        ({"hounsfield": MU}, 1),
        ({"hounsfield": MU, "output_type": "f32"}, 1),
        ({"hounsfield": MU / 50}, 3),
        ({"hounsfield": MU / 50, "output_type": "f32"}, 4),
        ({}, 2e-6),
        ({"output_type": "f32"}, 2e-6),
        ({"output_type": "u8"}, 5e-4),
    ],
)
def test_a_volume_keeps_its_values_and_its_place(tomolith, save, tmp_path, flags, step):
    scan = save(PARALLEL.rows(5))
    tomolith.run("ct", scan, output="out.nii", **FLAGS, hounsfield=flags.get("hounsfield"))
    assert tomolith.summary("ct", scan, output="out.dcm", **FLAGS, **flags)["warnings"] == []
    expected = SimpleITK.ReadImage(tmp_path / "out.nii")
    files, values, _ = read_series(tmp_path / "out.dcm")
    image = by_itk(tmp_path / "out.dcm")
    for found in (values, SimpleITK.GetArrayFromImage(image)):
        assert np.abs(found - SimpleITK.GetArrayFromImage(expected)).max() <= 0.51 * step
    assert_same_place(image, expected)
    assert files[0].RescaleType == ("HU" if "hounsfield" in flags else "US")
    assert files[0].ImageType[0] == "DERIVED"
    assert_valid(tmp_path / "out.dcm")
    assert tomolith.summary("compare", "out.dcm", "out.nii")["largest"] <= 0.51 * step


def test_hounsfield_units_project_to_the_scan_that_they_came_from(tomolith, save, tmp_path):
    scan = PARALLEL.project(THREE)
    tomolith.run("ct", save(scan), output="out.dcm", hounsfield=MU, mask=True, **PARALLEL.flags())
    tomolith.run("project", "out.dcm", output="again.npy", shape="180,128")
    again = np.load(tmp_path / "again.npy").squeeze()
    assert np.linalg.norm(again - scan) < 0.03 * np.linalg.norm(scan)


def test_force_replaces_only_an_earlier_series(tomolith, save, tmp_path):
    line = ("denoise", save(STORED), "-o", "out.dcm")
    tomolith.run(*line)
    before = read_series(tmp_path / "out.dcm")[0][0]
    tomolith.refuses(*line, status=1, saying=["--force"])
    tomolith.run(*line, force=True)
    assert read_series(tmp_path / "out.dcm")[0][0].SeriesInstanceUID != before.SeriesInstanceUID
    image_files(STORED)[0].save_as(tmp_path / "out.dcm/slice_00000.dcm", enforce_file_format=True)
    tomolith.refuses(*line, force=True, status=1, saying=["slice_00000.dcm", "no part"])


@pytest.mark.parametrize(
    ("charset", "name"),
    [("ISO_IR 100", "Müller^Jörg"), ("ISO_IR 192", "Wang^XiaoDong=王^小東"),
     (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎")],
)  # fmt: skip
def test_the_patient_goes_into_dicom_and_nowhere_else(tomolith, tmp_path, charset, name):
    files = image_files(STORED)
    for file in files:
        file.SpecificCharacterSet, file.PatientName, file.PatientID = charset, name, "SECRET7"
        file.FrameOfReferenceUID, file.SliceThickness = "2.25.13", 3
    save_series(files, tmp_path / "in")
    for output in ("out.dcm", "out.tif"):
        tomolith.run("denoise", "in", output=output)
    made = read_series(tmp_path / "out.dcm")[0][0]
    assert (made.PatientName, made.PatientID, made.StudyInstanceUID) == (name, "SECRET7", STUDY)
    assert (made.FrameOfReferenceUID, made.SliceThickness) == ("2.25.13", 3)
    assert made.SeriesInstanceUID != files[0].SeriesInstanceUID
    assert (tmp_path / "out.dcm/slice_00000.dcm").read_bytes().count(b"SECRET7") == 1
    assert b"SECRET7" not in (tmp_path / "out.tif").read_bytes()
    assert_valid(tmp_path / "out.dcm")
    cone = {"geometry": "cone", "source_axis": 50, "source_detector": 90, "shape": "4,6,8"}
    for output in ("views.dcm", "views.h5"):
        tomolith.run("project", "in", output=output, **cone)
    view = pydicom.dcmread(tmp_path / "views.dcm/view_0000000.dcm")
    assert (view.PatientName, view.PatientID, view.StudyInstanceUID) == (name, "SECRET7", STUDY)
    assert view.FrameOfReferenceUID != "2.25.13"
    assert b"SECRET7" not in (tmp_path / "views.h5").read_bytes()
    assert_valid(tmp_path / "views.dcm", "RawData")


@pytest.mark.parametrize("explicit", [True, False])
def test_slices_are_sorted_and_scaled_behind_any_sequences(values_of, tmp_path, explicit):
    signed = STORED.astype(np.int16) - 2000
    files = image_files(
        signed & 0x0FFF | 0x5000, cosines=(0, 1, 0, 0, 0, -1), step=(-2, 0, 0), explicit=explicit
    )
    for index, file in enumerate(files):
        file.BitsStored, file.HighBit, file.RescaleSlope = 12, 11, 1 + index / 2
        inner, outer = Dataset(), Dataset()
        inner.Rows, inner.RescaleSlope, inner.EncapsulatedDocument = 99, 7, bytes(9000)
        outer.ReferencedImageSequence = [inner, inner]
        file.IconImageSequence = [outer, Dataset()]
        for item in (inner, outer):
            item.is_undefined_length_sequence_item = True
        for sequence in (file["IconImageSequence"], outer["ReferencedImageSequence"]):
            sequence.is_undefined_length = True
    save_series(files, tmp_path / "in")
    (tmp_path / "in/LICENSE").write_text("no image")
    expected = signed * (1 + np.arange(4) / 2)[:, None, None] - 1024
    np.testing.assert_array_equal(values_of("in"), expected)


@pytest.mark.parametrize("name", ["axial", "tilted"])
def test_a_scanners_series(tomolith, measured, tmp_path, name):
    folder = measured("ct/dicom-ct-phantom") / name
    tomolith.run("denoise", folder, tv_weight=0, output="out.dcm")
    (_, values, places), (_, expected, own) = map(read_series, (tmp_path / "out.dcm", folder))
    np.testing.assert_array_equal(values, expected)
    assert np.abs(places - own).max() < 1e-3
    assert_valid(tmp_path / "out.dcm")
    assert "Hounsfield" in tomolith.run("info", folder).stdout
    if name == "tilted":
        cone = {"geometry": "cone", "source_axis": 500, "source_detector": 900}
        tomolith.refuses("project", folder, output="out.h5", **cone, status=1, saying=["18.5 deg"])
        return
    tomolith.run("denoise", folder, tv_weight=0, output="out.nii")
    assert_same_place(SimpleITK.ReadImage(tmp_path / "out.nii"), by_itk(folder))
    tomolith.run("project", folder, output="out.npy", shape="1,512")
    sums = (0.0192 * (1 + expected / 1000)).sum(1) * 0.451171875
    np.testing.assert_allclose(np.load(tmp_path / "out.npy")[0], sums, atol=0.01)


def test_what_lies_outside_a_scanners_field_is_air(tomolith, tmp_path):
    stored = np.full((2, 8, 8), -2000, np.int16)
    stored[:, 2:6] = 1024
    save_series(image_files(stored), tmp_path / "in")
    tomolith.run("project", "in", output="out.npy", shape="1,8", hounsfield=0.02)
    assert np.load(tmp_path / "out.npy") == pytest.approx(np.full((1, 2, 8), 0.04), rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"SeriesInstanceUID": "2.25.99"}, "another series"),
        ({"ImagePositionPatient": [-7, 3, 50]}, "unevenly spaced"),
        ({"ImagePositionPatient": [-7, 3, 44]}, "same plane"),
        ({"ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}, "another orientation"),
        ({"PixelSpacing": [0.6, 0.6]}, "another pixel spacing"),
        ({"Rows": 5}, "another Rows"),
        ({"Rows": 7}, "too few pixels"),
        ({"NumberOfFrames": 2}, "multi-frame"),
    ],
)
def test_a_file_that_does_not_fit_is_named(tomolith, tmp_path, changes, saying):
    files = image_files(STORED)
    files[3].update(changes)
    odd = save_series(files, tmp_path / "in")[3]
    tomolith.refuses("info", "in", status=1, saying=[odd.name, saying])


def test_a_file_without_a_preamble(values_of, tmp_path):
    path = save_series(image_files(STORED[:1], explicit=False), tmp_path / "in")[0]
    whole = path.read_bytes()
    path.write_bytes(whole[whole.index(b"\x08\x00\x16\x00") :])
    np.testing.assert_array_equal(values_of(path), STORED[0] - 1024.0)


def test_resume_notices_any_file_that_changed(tomolith, tmp_path):
    paths = save_series(image_files(STORED), tmp_path / "in")
    line = ("denoise", "in", "-o", "out.npy", "--resume")
    tomolith.run(*line)
    if not tomolith.summary(*line)["already-complete"]:
        pytest.skip("this file system keeps no mark on a finished output")
    paths[2].write_bytes(paths[2].read_bytes()[:-2] + b"\1\1")
    tomolith.refuses(*line, status=1, saying=["--force"])


def test_one_of_two_series_is_picked_by_its_number(values_of, tmp_path):
    files = image_files(STORED)
    for file in files[2:]:
        file.SeriesInstanceUID, file.SeriesNumber = "2.25.99", 5
    save_series(files, tmp_path / "in")
    np.testing.assert_array_equal(values_of("in", dataset=5), STORED[2:] - 1024.0)


def test_compressed_and_truncated_files_are_refused(tomolith, tmp_path):
    path = save_series(image_files(STORED), tmp_path / "in")[1]
    whole, file = path.read_bytes(), pydicom.dcmread(path)
    for length, saying in [(len(whole) - 2, "bytes"), (403, "cut short")]:
        path.write_bytes(whole[:length])
        tomolith.refuses("info", "in", status=1, saying=[path.name, saying])
    file.compress(pydicom.uid.RLELossless)
    file.save_as(path)
    tomolith.refuses("info", "in", status=1, saying=[path.name, "run-length"])


def test_what_a_ct_image_cannot_hold_is_refused(tomolith, tmp_path):
    files = image_files(STORED)
    for file in files:
        file.Modality = "MR"
    save_series(files, tmp_path / "in")
    tomolith.refuses("denoise", "in", output="out.dcm", status=2, saying=["only for a CT volume"])
    tomolith.refuses(
        "simulate", "ct", geometry="fan", output="out.dcm", status=2, saying=["cone beam"]
    )
