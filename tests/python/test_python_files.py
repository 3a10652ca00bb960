"""`read()`: every kind of file, its parts, and agreement with what the command makes of it."""

import json
import re

import h5py
import numpy as np
import pytest
import tifffile
from cone_beam_support import CONE
from ct_support import relative
from numpy.testing import assert_allclose, assert_array_equal
from scanner_support import write_projections
from test_ct_nexus import COUNTS, SCAN, nxtomo
from test_ct_nexus_motion import JITTER, moved, save_nxtomo, turn
from test_ct_nexus_motion import frames as blobs
from test_ct_scanner_files import BRUKER, NIKON, PART
from thorlabs_archive import archive_entries, save_archive
from tomolith import File, fbp, oct, read

VALUES = np.random.default_rng(1).integers(1000, 4000, (6, 5, 16), dtype=np.uint16)
ORBITS = {
    "parallel": {"center": 21.5, "shape": "60,6,48"},
    "fan": {"geometry": "fan", "detector": "curved", "center": 25, "shape": "90,6,48"},
    "cone": {"geometry": "cone", "center": 22, "lean": 1, "shape": "90,24,48"},
}


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reconstruct(scan):
    return fbp(scan, device="cpu", precision="exact")


def assert_like_the_command(tomolith, name, **flags):
    tomolith.run("ct", name, output="v.npy", device="cpu", precision="exact", force=True, **flags)
    scan = read(name, **flags)
    assert relative(reconstruct(scan), np.load("v.npy")) < 1e-5
    return scan


@pytest.mark.parametrize("orbit", ORBITS)
def test_own_scans_and_their_parts(tomolith, orbit):
    tomolith.run("simulate", "ct", output="s.h5", flats=5000, darks=100, **ORBITS[orbit])
    scan = assert_like_the_command(tomolith, "s.h5")
    assert scan.geometry.beam == orbit
    assert scan.geometry.center_column == pytest.approx(ORBITS[orbit]["center"], abs=0.25)
    with h5py.File("s.h5") as file:
        assert_array_equal(scan.projections, file["exchange/data"], strict=True)
        assert_array_equal(scan.darks, file["exchange/data_dark"])
        assert_allclose(np.rad2deg(scan.angles_rad), file["exchange/theta"], atol=1e-4)
    for survey in (True, False):
        part = read("s.h5", frames=slice(1, None, 2), rows=slice(-3, None), survey=survey)
        assert_array_equal(part.projections, scan.projections[1::2, -3:])
        assert_array_equal(part.flats, scan.flats[:, -3:])
        assert_array_equal(part.angles_rad, scan.angles_rad[1::2])


def test_a_band_of_a_cone_gives_its_own_slices(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", geometry="cone", shape="90,24,48")
    whole, band = reconstruct(read("s.h5")), reconstruct(read("s.h5", rows=slice(4, 13)))
    assert len(band) == 9
    assert relative(band[4:8], whole[8:12]) < 1e-4


def test_a_band_of_a_helix_keeps_its_pixels_in_place(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", geometry="cone", helix=40, shape="20,8,16")
    with File("s.h5", survey=False) as file:
        whole = file.geometry().to_vectors()
        band = file.geometry(slice(3, 5), slice(0, 2)).to_vectors()
    assert_allclose(band[:, 3:6] - 0.5 * band[:, 9:], (whole[:, 3:6] - 3.5 * whole[:, 9:])[3:5])


def test_nxtomo(tomolith):
    with h5py.File("a.nxs", "w") as file:
        file.update(nxtomo())
    scan = read("a.nxs", pixel=0.5)
    assert_array_equal(scan.projections, COUNTS)
    assert scan.flats[:, 0, 0].tolist() == [1000, 1200]
    assert scan.geometry.center_column == pytest.approx(SCAN.center, abs=0.1)
    assert any("image_key" in note for note in scan.notes)


def test_nxtomo_is_read_upright_and_still(tomolith):
    save_nxtomo("a.nx", blobs(*JITTER)[:, ::-1], moved(x=JITTER[0], y=JITTER[1]) | turn("x"))
    scan = read("a.nx")
    assert_array_equal(scan.flats, blobs()[1:2])
    assert relative(scan.projections, blobs()[2:]) < 0.002
    tomolith.run("ct", "a.nx", output="volume.npy")
    assert relative(fbp(scan), np.load("volume.npy")) < 1e-3


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [("s.xtekct", NIKON, PART), ("s.log", BRUKER, "part1%04d.tif")],
    ids=["nikon", "bruker"],
)
def test_scanner_files_take_their_sense_from_the_data(tomolith, tmp_path, name, text, pattern):
    (tmp_path / name).write_text(text.replace("(line)=  16", "(line)=  19.5"))
    with pytest.warns(match="sense of rotation"), File(name) as file:
        assert file.geometry().source_detector_mm == 400
        with pytest.raises(ValueError, match="projections"):
            file.read()
    write_projections(tmp_path, pattern, range(90, 0, -1), CONE.but(views=90), 6e4)
    scan = assert_like_the_command(tomolith, name)
    assert scan.flats == 60000
    assert (scan.angles_rad[1] > scan.angles_rad[0]) == (text == NIKON)


def test_a_scanners_beam_hardening_goes_with_its_scan(tomolith, tmp_path):
    (tmp_path / "s.xtekct").write_text(NIKON.replace("[DICOM]", "CoefX2=0.5\n[DICOM]"))
    write_projections(tmp_path, PART, range(90), CONE, 6e4, is_nikon=True)
    assert_like_the_command(tomolith, "s.xtekct")


def test_counts_without_flats_binned(tomolith):
    np.save("counts.npy", (COUNTS - 100).astype(np.uint16).repeat(2, axis=1))
    scan = assert_like_the_command(tomolith, "counts.npy", angles="30:210", bin=2)
    assert scan.flats == pytest.approx(1000, abs=1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("survey", [True, False])
def test_raw_sinograms_flipped_and_thinned(survey):
    VALUES.swapaxes(0, 1).astype(">u2").tofile("s.raw")
    np.save("flat.npy", VALUES[0] + 4000)
    stored = {"shape": VALUES.shape, "type": "u16", "byte_order": "big", "layout": "sinograms"}
    flags = {"flip_columns": True, "views": slice(1, None, 2), "flats": "flat.npy"}
    scan = read(
        "s.raw", frames=slice(None, None, 2), rows=slice(1, 4), survey=survey, **stored, **flags
    )
    assert_array_equal(scan.projections, VALUES[1::4, 1:4, ::-1])
    assert_array_equal(scan.flats, VALUES[:1, 1:4, ::-1] + 4000)
    assert_allclose(np.rad2deg(scan.angles_rad), [30, 150])


def test_a_scan_with_unfit_angles_still_has_its_data():
    with h5py.File("a.h5", "w") as file:
        file.update({"exchange/data": VALUES.astype("f4"), "exchange/theta": [0.0, 90.0]})
    with pytest.warns(match="has 2 angles"):
        scan = read("a.h5")
    assert scan.geometry is None
    assert_array_equal(scan.projections, VALUES)


@pytest.mark.parametrize("values", [VALUES, VALUES[0], VALUES[0, 0] / 2, np.complex64(1j) * VALUES])
def test_arrays_come_as_they_are(values):
    np.save("ä b.npy", values)
    found = read("ä b.npy")
    assert_array_equal(found.values, values, strict=True)
    assert (found.spacing_mm, found.notes) == ((None,) * values.ndim, [])


def test_an_array_of_several_blocks(tmp_path):
    stored = np.lib.format.open_memmap("big.npy", "w+", np.uint8, (3, 1500, 1 << 16))
    stored[:, :, -1] = marks = np.arange(4500).reshape(3, 1500) % 251
    told = []
    assert_array_equal(read("big.npy", progress=told.append).values[:, :, -1], marks)
    assert any(0 < fraction < 1 for fraction in told)


def test_compressed_frames_on_several_threads_and_damaged(tmp_path):
    views = np.tile(COUNTS[::5], (1, 256, 1))
    with h5py.File("a.h5", "w") as file:
        stored = {"chunks": (1, *views.shape[1:]), "compression": "gzip"}
        last = file.create_dataset("exchange/data", data=views, **stored).id.get_chunk_info(35)
        file["exchange/data_white"] = np.full_like(views[:1], 1100)
    assert views.nbytes > 2 << 20
    assert_array_equal(read("a.h5").projections, views)
    with open("a.h5", "r+b") as file:
        file.seek(last.byte_offset)
        file.write(bytes(last.size))
    with pytest.raises((OSError, ValueError), match=r"a\.h5"):
        read("a.h5", survey=False)


def test_a_volume_has_its_spacing(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", truth="v.tif", shape="8,4,16", pixel="0.5,2")
    volume = read("v.tif", frames=slice(None, None, 2))
    assert_array_equal(volume.values, tifffile.imread("v.tif")[::2])
    assert volume.spacing_mm == pytest.approx((4, 0.5, 0.5))
    assert volume.metadata["content"] == "volume"


def test_thorlabs_archive_in_any_order(tmp_path):
    chirp = np.arange(16) * 2.0 - 8
    header = {"Instrument/BinaryToElectronCountScaling": 540}
    entries = archive_entries(VALUES[:, 2:], apodization=VALUES[:, :2], header=header, Chirp=chirp)
    with File(save_archive(tmp_path / "scan.oct", entries)) as file:
        for frames in (slice(4, 6), slice(0, 6, 2)):
            found = file.read(frames, slice(1, 3))
            assert_array_equal(found.spectra, VALUES[frames, 3:5], strict=True)
            assert_allclose(found.backgrounds, VALUES[frames, :2].mean(axis=1))
    assert found.scale == 540
    assert_allclose(found.positions, 4 + np.arange(16) / 2, atol=0.01)
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_packed_spectra():
    pairs = VALUES[..., ::2].astype("<u4") | VALUES[..., 1::2].astype("<u4") << 12
    pairs[..., None].view(np.uint8)[..., :3].tofile("s.raw")
    assert_array_equal(read("s.raw", type="u12p", samples=16, ascans=5).spectra, VALUES)


def test_own_spectra_and_calibration(tomolith, tmp_path):
    tomolith.run("simulate", "oct", output="s.tif", truth="true.json", samples=64, ascans=4)
    assert_array_equal(read("s.tif").spectra[0], tifffile.imread("s.tif").reshape(4, 64))
    stored, found = json.loads((tmp_path / "true.json").read_text()), read("true.json")
    assert_array_equal(found.positions, stored["positions"])
    assert_array_equal(found.phase_rad, stored["phase_rad"])


@pytest.mark.parametrize(
    ("arguments", "raised", "saying"),
    [
        ({"path": "absent.h5"}, OSError, "absent.h5"),
        ({"path": "a.raw"}, ValueError, "--shape"),
        ({"path": "a.npy\0"}, ValueError, "null"),
        ({"typo": 1}, ValueError, "--typo is no flag"),
        ({"kind": "array", "pixel": 1}, ValueError, "for reading an array"),
        ({"pixel": -1}, ValueError, "--pixel"),
        ({"angles": "0:90", "angle_step": 1}, ValueError, "not both"),
        ({"angles": [0, 180]}, TypeError, "not an array"),
        ({"geometry": "fan"}, ValueError, "--source-axis"),
        ({"frames": slice(9, 12)}, ValueError, "file's 6"),
        ({"rows": slice(0, 4, 2)}, ValueError, "no step"),
        ({"rows": 2}, TypeError, "slice"),
        pytest.param({"progress": lambda _: 1 / 0}, ZeroDivisionError, "zero", id="progress"),
    ],
)
def test_refusals(arguments, raised, saying):
    np.save("a.npy", VALUES)
    VALUES.tofile("a.raw")
    with pytest.raises(raised, match=saying):
        read(**{"path": "a.npy"} | arguments)


@pytest.mark.parametrize(("function", "kind"), [(fbp, "scan"), (oct, "spectra")])
def test_a_plain_array_file_says_how_to_read_it(function, kind):
    np.save("values.npy", VALUES)
    with pytest.raises(TypeError, match=re.escape(f'read(path, "{kind}")')):
        function(read("values.npy"))


def test_a_file_stays_open_under_its_progress_function(tmp_path):
    np.save(tmp_path / "values.npy", VALUES)
    with File(tmp_path / "values.npy") as file:
        with pytest.raises(RuntimeError, match="its own progress function"):
            file.read(progress=lambda _: file.close())
        assert_array_equal(file.read().values, VALUES)
