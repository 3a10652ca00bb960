"""Thorlabs archives, from the file to the images."""

import numpy as np
import pytest
import tifffile
from oct_support import assert_close, field, noise, peak
from thorlabs_archive import archive_entries, save_archive

SCANS, APODIZATION = noise(3, 8, 256), noise(3, 4, 256, seed=2)
TABLES = {"Chirp": np.arange(256), "OffsetErrors": noise(256, seed=3) / 10}
IMAGES = np.abs(field(SCANS - APODIZATION.mean(axis=1, keepdims=True)))


@pytest.fixture
def archive(tmp_path):
    def store(change=None, scans=SCANS, **more):
        entries = archive_entries(scans, **{"apodization": APODIZATION} | TABLES | more)
        if change:
            change(entries)
        return save_archive(tmp_path / "scan.oct", entries, deflated=True, slash="\\")

    return store


def test_electrons_less_each_frames_apodization(process, archive, device):
    path = archive(header={"Instrument/BinaryToElectronCountScaling": 540})
    assert_close(process(path, device=device), 540 * IMAGES)


def test_stored_spectrum_is_the_background_otherwise(process, archive):
    spectrum, scaling = 3.0 * noise(256, seed=4), {"Instrument/BinaryToElectronCountScaling": 3}
    path = archive(apodization=None, ApodizationSpectrum=spectrum, header=scaling)
    assert_close(process(path), np.abs(field(3.0 * SCANS - spectrum)))


def test_measured_chirp_straightens_a_mirror(process, archive, measured):
    chirp = np.fromfile(measured("oct/thorlabs-parts") / "Chirp.data", "<f4")
    scans = np.tile(2000 + 1000 * np.cos(2 * np.pi * 200 * chirp / 2048), (1, 4, 1))
    tables = {"Chirp": chirp, "OffsetErrors": np.zeros(2048)}
    path = archive(scans=scans.astype("u2"), apodization=np.full((1, 2, 2048), 2000), **tables)
    assert peak(process(path, pad=16).squeeze()[:, 0]) == pytest.approx((200, 2), abs=0.02)


def test_header_gives_repeats_and_flags_win(process, archive):
    path = archive(header={"Acquisition/SpeckleAveraging/SlowAxis": 3, "Image/SizePixel/SizeY": 1})
    assert_close(process(path), IMAGES.mean(axis=0, keepdims=True))
    assert_close(process(path, repeats=1), IMAGES)


def test_header_gives_the_scale(tomolith, archive, tmp_path):
    sizes = {"Image/SizeReal/SizeZ": 0.64, "Image/SizeReal/SizeX": 2, "Image/SizeReal/SizeY": 1.5}
    tomolith.run("oct", archive(header=sizes), output="v.tif", device="cpu")
    with tifffile.TiffFile(tmp_path / "v.tif") as file:
        assert file.pages[0].resolution == pytest.approx((4, 200))
        assert file.imagej_metadata["spacing"] == pytest.approx(0.5)


@pytest.mark.parametrize("layout", [{"header": {"Image/SizePixel/SizeY": 2}}, {"joined": True}])
def test_every_frame_is_used(process, archive, layout):
    assert_close(process(archive(**layout)), IMAGES)


def cut(entries):
    entries["data/Spectral1.data"] = entries["data/Spectral1.data"][:-2]


def drop(entries):
    del entries["data/Spectral1.data"]


@pytest.mark.parametrize("damage", [cut, drop])
def test_damaged_frame(tomolith, process, archive, damage):
    path = archive(damage)
    tomolith.refuses("oct", path, output="v.npy", device="cpu", status=1, saying=["Spectral1"])
    kept = IMAGES * np.array([1, 0, 1])[:, None, None]
    assert_close(process(path, keep_damaged=True), kept)
    assert "Spectral1" in process.summary["warnings"][0]


@pytest.mark.parametrize(
    "content", [noise(999).tobytes(), b"\xa5\xa7\x7d\x0c" + bytes(999)], ids=["random", "bioptigen"]
)
def test_other_files_of_that_extension(tomolith, save, content):
    name = save(content, "other.oct")
    tomolith.refuses("oct", name, output="v.npy", status=1, saying=["other.oct", "Thorlabs"])


def test_a_shift_reaches_the_archives_backgrounds(process, archive):
    path = archive(scans=SCANS * 16, apodization=APODIZATION * 16)
    assert_close(process(path, bit_shift=4), IMAGES)


def test_info_says_why_an_archive_is_refused(tomolith, archive):
    path = archive(lambda entries: entries.pop("Header.xml"))
    tomolith.refuses("info", path.name, status=1, saying=["Header.xml"])
