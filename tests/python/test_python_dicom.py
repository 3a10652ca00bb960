"""DICOM through Python: scans and volumes in memory keep what the command keeps."""

import numpy as np
import pytest
import tomolith as tl
from dicom_support import Gantry, image_files, read_series, save_series

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GANTRY = Gantry(position="FFP", views=240, shifts=((0, 0, 0), (0.004, -1.2, 5)), mode="FFSXYZ")


@pytest.fixture(autouse=True)
def _views(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = GANTRY.files(GANTRY.project())
    for file in files:
        file.PatientID = "SECRET7"
    save_series(files, tmp_path / "views")


def test_a_scan_in_memory_gives_the_commands_series(tomolith, tmp_path):
    tomolith.run("ct", "views", output="wanted.dcm")
    scan = tl.read("views")
    np.testing.assert_allclose(scan.projections, GANTRY.project(), atol=1e-4)
    tl.write("made.dcm", tl.reconstruct(scan))
    (files, values, places), wanted = (
        read_series(tmp_path / it) for it in ("made.dcm", "wanted.dcm")
    )
    assert np.abs(values - wanted[1]).max() <= 1
    np.testing.assert_allclose(places, wanted[2], atol=1e-6)
    assert (files[0].PatientID, files[0].PatientPosition) == ("SECRET7", "FFP")
    assert files[0].FrameOfReferenceUID == wanted[0][0].FrameOfReferenceUID


def test_a_scan_is_written_as_it_was_read(tmp_path):
    tl.write("again.dcm", tl.read("views"))
    paths = [sorted((tmp_path / it).iterdir()) for it in ("views", "again.dcm")]
    one, other = (tl.read(it[0].parent) for it in paths)
    np.testing.assert_allclose(other.projections, one.projections, atol=1e-4)
    for name in ("angles_rad", "heights_mm", "spot_shifts_mm", "center_column", "center_row"):
        np.testing.assert_allclose(
            getattr(other.geometry, name), getattr(one.geometry, name), atol=1e-4
        )
    assert other.metadata["table-position"] == pytest.approx(764.5)


@pytest.mark.parametrize("position", ["HFS", "FFS"])
@pytest.mark.parametrize(("rows", "channels"), [(19, 21), (8, 5), (3, 40)])
@pytest.mark.parametrize("by_channel", [True, False])
def test_every_pixel_of_a_view_is_in_its_place(tmp_path, position, rows, channels, by_channel):
    gantry = Gantry(3, rows=rows, channels=channels, by_channel=by_channel, position=position)
    integrals = np.random.default_rng(5).random((3, rows, channels))
    save_series(gantry.files(integrals), tmp_path / "small")
    expected = integrals[:, ::-1, ::-1] if position == "HFS" else integrals
    np.testing.assert_allclose(tl.read("small").projections, expected, atol=1e-4)
    np.testing.assert_allclose(
        tl.read("small", rows=slice(1, rows)).projections, expected[:, 1:], atol=1e-4
    )


def test_a_series_of_images(tmp_path):
    stored = np.arange(240, dtype=np.uint16).reshape(4, 6, 10)
    files = image_files(stored)
    for file in files:
        file.PixelSpacing = [0.5, 0.75]
    save_series(files, tmp_path / "in")
    volume = tl.read("in")
    np.testing.assert_array_equal(volume.values, stored - 1024.0)
    assert volume.spacing_mm == (2, 0.5, 0.75)
    tl.write("out.dcm", volume)
    for made, wanted in zip(
        read_series(tmp_path / "out.dcm")[1:], read_series(tmp_path / "in")[1:], strict=True
    ):
        np.testing.assert_allclose(made, wanted[::-1], atol=1e-6)
    with pytest.raises(ValueError, match="NaN"):
        tl.write("bad.dcm", np.full((2, 3, 3), np.nan))
    assert not (tmp_path / "bad.dcm").exists()
