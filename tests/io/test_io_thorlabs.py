"""Reading Thorlabs archives."""

import numpy as np
import pytest
from io_support import noise, refusal, spectra, truncate
from numpy.testing import assert_allclose, assert_array_equal
from thorlabs_archive import archive_entries, save_archive

FRAMES = noise((6, 11, 16))
APODIZATION, SCANS = FRAMES[:, :3], FRAMES[:, 3:]
CHIRP = np.linspace(0, 1, 16, dtype="f4") ** 0.9 * 15
SLOW, HEIGHT = "Acquisition/SpeckleAveraging/SlowAxis", "Image/SizePixel/SizeY"


def entries(**changes):
    return archive_entries(SCANS, **{"apodization": APODIZATION, "Chirp": CHIRP} | changes)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scan.oct"


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("form", [{}, {"deflated": True, "slash": "\\"}, {"zip64": True}])
def test_values(tmp_path, form, joined):
    path = save_archive(tmp_path / "any.name", entries(joined=joined), **form)
    reply = spectra(path, samples=16)
    assert_array_equal(reply["data"], SCANS, strict=True)
    assert_array_equal(reply["chirp"], CHIRP)
    assert_allclose(reply["backgrounds"], APODIZATION.mean(axis=1))
    assert (reply["background"], reply["warnings"]) == (reply["backgrounds"][0], "")
    part = spectra(path, lines=[13, 43], ascans=10)["data"]
    assert_array_equal(part, SCANS.reshape(-1, 16)[13:43].reshape(3, 10, 16))


def test_signed_with_a_stored_background(path):
    scans, electrons = noise((1, 4, 16), "i2"), np.arange(16) * 540.0
    header = {"Instrument/BinaryToElectronCountScaling": 540}
    tables = {"ApodizationSpectrum": electrons, "OffsetErrors": np.full(16, 77)}
    reply = spectra(save_archive(path, archive_entries(scans, header=header, **tables)))
    assert_array_equal(reply["data"], scans[0], strict=True)
    assert (reply["backgrounds"], reply["scale"]) == ([list(range(16))], 540)


def test_apodization_in_an_entry_of_its_own(path):
    content = archive_entries(SCANS, header={HEIGHT: 5})
    regions = b'ScanRegionStart0="0" ScanRegionEnd0="8"', b'ApoRegionStart0="0" ApoRegionEnd0="8"'
    content["Header.xml"] = content["Header.xml"].replace(*regions, 1)
    reply = spectra(save_archive(path, content))
    assert_array_equal(reply["data"], SCANS[1:])
    assert_allclose(reply["backgrounds"], [SCANS[0].mean(axis=0)] * 5)


def test_settings(path):
    header = {f"Image/SizeReal/Size{axis}": mm for axis, mm in {"X": 2, "Y": 6, "Z": 1}.items()}
    header |= {SLOW: 2, HEIGHT: 3, "Image/SizePixel/SizeX": 4}
    header |= {"Acquisition/IntensityAveraging/AScans": 2}
    reply = spectra(save_archive(path, entries(header=header)))
    numbers = {flag: list(map(float, text.split(","))) for flag, text in reply["settings"].items()}
    expected = {"repeats": [2], "ascan-repeats": [2], "pixel": [0.5, 2], "depth-pixel": [0.125]}
    assert (numbers, reply["warnings"]) == (expected, "")


def test_more_frames_than_announced(path):
    content = entries() | {
        "Header.xml": archive_entries(SCANS[:2], apodization=APODIZATION[:2])["Header.xml"]
    }
    reply = spectra(save_archive(path, content))
    assert_array_equal(reply["data"], SCANS)
    assert "announces 2 B-scan(s), but there are 6" in reply["warnings"]


def test_all_bscans_described_as_one_frame(path):
    header = {"Image/SizePixel/SizeX": 8, HEIGHT: 6}
    content = archive_entries(SCANS.reshape(1, -1, 16), header=header)
    assert_array_equal(spectra(save_archive(path, content))["data"], SCANS)


@pytest.mark.parametrize("joined", [False, True])
def test_fewer_frames_than_announced(path, joined):
    save_archive(path, entries(header={HEIGHT: 7}, joined=joined))
    assert f"Spectral{0 if joined else 6}.data" in refusal(path, spectra)
    data = spectra(path, keep_damaged=True)["data"]
    assert len(data) == 7
    assert_array_equal(data[:6], SCANS)


@pytest.mark.parametrize("damage", ["cut", "too long", "absent", "flipped"])
def test_damaged_frame(path, damage):
    content, name = entries(), "data/Spectral1.data"
    frame = content.pop(name)
    stored = {"cut": frame[:-2], "too long": frame + b"ab", "flipped": frame}
    save_archive(path, content | ({name: stored[damage]} if damage in stored else {}))
    if damage == "flipped":
        path.write_bytes(path.read_bytes().replace(frame, frame[:-1] + bytes([frame[-1] ^ 1])))
    message = refusal(path, spectra)
    assert name in message
    assert "--keep-damaged" in message
    reply = spectra(path, keep_damaged=True)
    assert_array_equal(np.delete(reply["data"], 1, 0), np.delete(SCANS, 1, 0))
    assert_array_equal(reply["data"][1], [reply["backgrounds"][1]] * 8)
    assert name in reply["warnings"]
    assert_array_equal(spectra(path, lines=[16, 48])["data"], SCANS[2:])


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (b"<Volume/>", "<Ocity>"),
        (b"<Ocity><a></Ocity>", "well-formed"),
        (b'<!DOCTYPE Ocity [<!ENTITY a "b">]><Ocity>&a;</Ocity>', "document type"),
        (b"<Ocity>" + b"<a>" * 1000, "too deeply"),
        (b"<Ocity/>", "no raw spectra"),
        (entries()["Header.xml"].replace(b'End0="11"', b'End0="12"'), "regions"),
        (entries()["Header.xml"].replace(b'Start0="3"', b'Start0="4"', 1), "differs in shape"),
        (entries(header={HEIGHT: 1e9})["Header.xml"], "more than"),
    ],
    ids=range(8),
)
def test_bad_headers(path, header, words):
    assert words in refusal(save_archive(path, entries() | {"Header.xml": header}), spectra)


def test_other_files(path):
    assert "15 values" in refusal(save_archive(path, entries(Chirp=CHIRP[1:])), spectra)
    assert "truncated" in refusal(truncate(save_archive(path, entries())), spectra)
    assert "not a Thorlabs" in refusal(save_archive(path, {"a.txt": b"a"}), spectra)
    path.write_bytes(FRAMES.tobytes())
    assert "not a Thorlabs" in refusal(path, spectra)
    assert_array_equal(spectra(path, samples=16, ascans=11)["data"], FRAMES)
