"""What a source in memory tells a job is no more and no less than what is known of it."""

import numpy as np
import pytest
import tomolith as tl
from numpy.testing import assert_allclose, assert_array_equal
from python_support import error
from thorlabs_archive import archive_entries, save_archive

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def flow(tomolith):
    """Two positions of four B-scans."""
    tomolith.run(
        "simulate", "oct", output="flow.h5", samples=128, ascans=12, bscans=2, repeats=4, noise=True
    )
    return tl.read("flow.h5")


@pytest.fixture
def counts(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", shape="60,3,40", noise=True)
    return tl.read("s.h5").projections.astype(np.uint16)


@pytest.mark.parametrize("frames", [slice(0, 1), slice(2, 6), slice(0, 8, 2), slice(0, 6)])
def test_a_cut_position_has_no_repeats(flow, frames):
    part = tl.read("flow.h5", frames=frames)
    assert "repeats" not in part.settings
    assert "scan" not in part.metadata
    assert_array_equal(tl.oct(part), tl.oct(flow.spectra[frames]))


def test_whole_positions_keep_their_repeats(flow):
    wanted = tl.oct(flow)[1]
    assert_array_equal(tl.oct(tl.read("flow.h5", frames=slice(4, 8)))[0], wanted)
    assert_array_equal(tl.reconstruct_oct("flow.h5", lines="48:96").volume[0], wanted)
    assert_array_equal(tl.reconstruct_oct("flow.h5", lines="24:72"), tl.oct(flow.spectra[2:6]))


def test_rows_that_cut_repeated_ascans(tmp_path):
    spectra = np.random.default_rng(0).integers(0, 4000, (2, 8, 16), np.uint16)
    header = {"Image/SizePixel/SizeX": 4, "Acquisition/IntensityAveraging/AScans": 2}
    path = save_archive(tmp_path / "a.oct", archive_entries(spectra, header=header))
    whole = tl.oct(tl.read(path), background="none")
    assert whole.shape[-1] == 4
    assert_array_equal(tl.oct(tl.read(path, rows=slice(2, 6)), background="none"), whole[..., 1:3])
    assert tl.oct(tl.read(path, rows=slice(1, 5)), background="none").shape[-1] == 4


def test_dispersion_is_found_beside_a_table(flow):
    steps = {"phase_rad": 9 * np.linspace(-1, 1, 128) ** 4, "dispersion_rad": "auto"}
    steps["output_values"] = "linear"
    part = tl.read("flow.h5", frames=slice(1, 3))
    assert error(tl.oct(part, **steps), tl.oct(part.spectra, **steps)) < 1e-5


def test_the_summary_names_a_single_ascans_background(flow):
    assert tl.reconstruct_oct(flow.spectra[0, 0]).summary["background"] == "envelope"


def test_masked_counts_are_counts(counts):
    masked = np.ma.masked_array(counts, np.zeros(counts.shape, bool))
    assert_allclose(tl.reconstruct(masked), tl.reconstruct(counts), atol=1e-6)
    masked[5, 1, 0] = masked[7, 1, 20] = np.ma.masked
    assert error(tl.reconstruct(masked).volume, tl.reconstruct(counts).volume) < 0.02
    with pytest.raises(ValueError, match="need flats"):
        tl.fbp(masked, tl.read("s.h5").geometry)


def test_assumed_angles_do_not_serve_another_beam(counts):
    np.save("counts.npy", counts)
    scan = tl.read("counts.npy", "scan")
    fan = {"geometry": "fan", "source_axis": 250, "source_detector": 500}
    with pytest.raises(ValueError, match="only assumed"):
        tl.reconstruct(scan, **fan)
    with pytest.raises(ValueError, match="views do not fit"):
        tl.reconstruct(scan, angles="0:360", **fan)
    far = fan | {"source_axis": 1e5, "source_detector": 1e5}
    assert tl.reconstruct(scan, angles="0:180", **far).summary["geometry"] == "fan"
    assert_array_equal(tl.reconstruct(scan), tl.reconstruct("counts.npy"))
