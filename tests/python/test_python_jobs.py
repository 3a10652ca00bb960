"""The command, the C job and Python give the same bits, for every method, beam and OCT mode."""

import dataclasses
import json

import h5py
import numpy as np
import pytest
import tomolith as tl
from numpy.testing import assert_array_equal
from thorlabs_archive import archive_entries, save_archive

BEAMS = {
    "parallel": {"shape": "60,5,40", "center": 20.3},
    "fan": {"geometry": "fan", "shape": "80,4,40", "center": 18.6},
    "curved": {"geometry": "fan", "detector": "curved", "shape": "80,4,40"},
    "offset": {"geometry": "fan", "shape": "90,3,40", "center": 9.4},
    "cone": {"geometry": "cone", "shape": "60,16,32", "center": 16.2, "lean": 1},
    "helix": {"geometry": "cone", "shape": "60,8,24", "helix": 30, "angles": "0:720"},
    "laminography": {"geometry": "cone", "shape": "40,16,24", "laminography": 30},
}
SOLVERS = ["sirt", "sart", "cgls", "mlem", "tv", "mbir"]
METHODS = [(beam, method) for beam in BEAMS for method in ["fbp", *SOLVERS]]
METHODS = [("parallel", "fourier"), *(pair for pair in METHODS if pair != ("helix", "fbp"))]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def of_the_command(tomolith, command, source, **flags):
    """Its output and summary, having checked that a program on the C API writes the same."""
    summary = tomolith.summary(command, source, output="command.npy", force=True, **flags)
    made = np.load("command.npy")
    assert np.ptp(np.abs(made)) > 0
    program = tomolith.command()[0].removesuffix("tomolith") + "tests/api/job_driver"
    typed = {name.replace("_", "-"): "yes" if it is True else it for name, it in flags.items()}
    done = tomolith.finish(
        [program, command, source, *(str(it) for pair in typed.items() for it in pair)]
    )
    assert done.returncode == 0, done.stderr
    assert_array_equal(np.fromfile("frames.raw", made.dtype).reshape(made.shape), made)
    return made, summary


def without_the_run(summary):
    """What two runs of one job have in common."""
    own = ("output", "seconds", "bottleneck", "origins", "kernel-origin")
    return {key: value for key, value in summary.items() if key not in own}


@pytest.mark.parametrize(("beam", "method"), METHODS)
def test_every_beam_and_method(tomolith, device, beam, method):
    tomolith.run("simulate", "ct", output="s.h5", noise=True, darks=100, **BEAMS[beam])
    flags = {"device": device} | ({"iterations": 3} if method in SOLVERS else {})
    wanted, summary = of_the_command(tomolith, "ct", "s.h5", method=method, **flags)
    result = tl.reconstruct("s.h5", method=method, **flags)
    assert_array_equal(result.volume, wanted, strict=True)
    assert without_the_run(result.summary) == without_the_run(summary)
    scan = tl.read("s.h5")
    assert_array_equal(tl.reconstruct(scan, method=method, **flags).volume, wanted, strict=True)
    function = tl.solve if method in SOLVERS else tl.fbp
    assert_array_equal(function(scan, method=method, **flags), wanted, strict=True)


@pytest.mark.parametrize(
    "grid",
    [{}, {"voxel": 3}, {"slice_count": 32}, {"volume_center": "1,2"}, {"size": 32, "voxel": 3}],
)
def test_a_volume_that_follows_the_detector(tomolith, grid):
    beam = {"geometry": "cone", "shape": "40,16,32", "pixel": "8,16", "center_row": 11.3}
    tomolith.run("simulate", "ct", output="s.h5", **beam)
    wanted, _ = of_the_command(tomolith, "ct", "s.h5", device="cpu", **grid)
    scan = tl.read("s.h5")
    assert_array_equal(tl.reconstruct(scan, device="cpu", **grid).volume, wanted, strict=True)
    if not grid:
        assert_array_equal(tl.fbp(scan, device="cpu"), wanted, strict=True)


@pytest.mark.parametrize(
    "flags",
    [
        {"rings": True, "zingers": True, "mask": True, "filter": "hann", "slices": "1:4"},
        {"output_type": "u16", "hounsfield": 0.02},
        {"bin": 2, "rings": True, "flip_columns": True, "views": "::2"},
        {"paganin": 100, "energy": 20, "distance": 50, "beam_hardening": "1,0.1"},
        {"size": 24, "voxel": 2.5, "volume_center": "3,-2", "slab": 2},
    ],
)
def test_flags(tomolith, device, flags):
    tomolith.run("simulate", "ct", output="s.h5", noise=True, **BEAMS["parallel"])
    wanted, _ = of_the_command(tomolith, "ct", "s.h5", device=device, **flags)
    assert_array_equal(tl.reconstruct("s.h5", device=device, **flags).volume, wanted, strict=True)
    reading = {name: flags[name] for name in ("bin", "flip_columns", "views") if name in flags}
    rest = {name: value for name, value in flags.items() if name not in reading}
    result = tl.reconstruct(tl.read("s.h5", **reading), device=device, **rest)
    assert_array_equal(result.volume, wanted, strict=True)


@pytest.mark.parametrize("reading", [{}, {"bin": 2}, {"lean": 2}, {"bad_pixels": "mask.npy"}])
def test_a_flawed_scan(tomolith, device, reading):
    tomolith.run("simulate", "ct", output="s.h5", noise=True, shape="90,6,48")
    with h5py.File("s.h5", "r+") as file:
        file["exchange/data"][:, :, 20:22] = file["exchange/data"][40:43] = 0
    np.save("mask.npy", np.eye(6, 48, 30))
    wanted, summary = of_the_command(tomolith, "ct", "s.h5", device=device, **reading)
    assert summary["skipped-views"] == 3 and summary["bad-pixel-count"] >= 12
    scan = tl.read("s.h5", **reading)
    assert_array_equal(tl.fbp(scan, device=device), wanted)
    assert tl.correct(scan, device=device).shape == scan.projections.shape
    with tl.Job("ct", "s.h5", device=device, filter="hann", **reading) as job:
        job.slice(0)
        job.update(filter=None)
        assert_array_equal(job.run().volume, wanted)


@pytest.fixture
def drifting(tomolith):
    """An NXtomo file with flats before, amid and after its views, and a stated energy."""
    tomolith.run("simulate", "ct", output="p.npy", shape="60,3,40")
    drift = 2e4 * (1 - 0.1 * np.linspace(0, 1, 65)[:, None, None] * np.cos(np.arange(40) / 3))
    keys = np.r_[1, 1, np.zeros(30, int), 1, np.zeros(30, int), 1, 1]
    frames = drift.repeat(3, axis=1)
    frames[keys == 0] *= np.exp(-np.load("p.npy"))
    angles = np.zeros(65)
    angles[keys == 0] = np.arange(60) * 3
    with h5py.File("drift.nxs", "w") as file:
        file["entry/definition"] = "NXtomo"
        file["entry/instrument/detector/data"] = frames.round().astype("u2")
        file["entry/instrument/detector/image_key"] = keys
        file["entry/sample/rotation_angle"] = angles
    return "drift.nxs"


@pytest.mark.parametrize("reading", [{}, {"views": "0:28"}, {"bin": 2}])
def test_flats_from_several_times(tomolith, device, drifting, reading):
    flags = {"device": device, "rings": True}
    wanted, summary = of_the_command(tomolith, "ct", drifting, **flags, **reading)
    assert summary["flat-mode"] == "interpolate"
    scan = tl.read(drifting, **reading)
    corrected = dataclasses.replace(scan, projections=tl.correct(scan, **flags), flats=None)
    assert_array_equal(tl.fbp(corrected, device=device), wanted)
    plain, _ = of_the_command(tomolith, "ct", drifting, device=device, **reading)
    assert_array_equal(tl.fbp(scan, device=device), plain)


def test_other_flats_replace_the_series(drifting):
    scan = tl.read(drifting)
    wanted = tl.reconstruct(drifting, flat_mode="mean").volume
    assert_array_equal(tl.fbp(scan, flats=scan.flats), wanted)
    assert not np.array_equal(tl.fbp(scan), wanted)


@pytest.mark.parametrize("method", SOLVERS)
def test_an_object_wider_than_the_detector(tomolith, device, method):
    tomolith.run("simulate", "ct", output="p.npy", shape="45,2,64")
    np.save("wide.npy", np.load("p.npy")[..., 16:48])
    reading, flags = {"angles": "0:180", "center": 15.5}, {"method": method, "device": device}
    wanted, summary = of_the_command(tomolith, "ct", "wide.npy", iterations=4, **reading, **flags)
    assert summary["object-width"] > 1
    scan = tl.read("wide.npy", **reading)
    assert_array_equal(tl.solve(scan, iterations=4, **flags), wanted)


def test_a_start_volume_keeps_the_commands_field(tomolith, device):
    tomolith.run("simulate", "ct", output="p.npy", shape="45,2,64")
    np.save("wide.npy", np.load("p.npy")[..., 16:48])
    scan = tl.read("wide.npy", angles="0:180", center=15.5)
    flags = {"iterations": 4, "device": device, "start": np.zeros((2, 32, 32), "f4")}
    assert scan.object_width > 1
    wanted = tl.solve(scan.projections, scan.geometry, object_width=scan.object_width, **flags)
    np.testing.assert_allclose(tl.solve(scan, **flags), wanted, atol=1e-6)


OCT_MODES = [
    {},
    {"calibration": "true.json", "output_values": "linear", "pad": 2, "depths": "4:100"},
    {"dispersion": "auto", "window": "gauss", "fixed_pattern": True},
    {"output_values": "complex"},
    {"output_values": "raw", "background": "line"},
    {"output_values": "gray", "flip": "odd"},
    {"output_values": "rgba", "range": "20:90", "background": "rolling:8"},
    {"repeats": 2, "sinusoidal": True},
    {"repeats": 4, "contrast": "variance"},
    {"repeats": 4, "contrast": "decorrelation", "en_face": "max"},
    {"ascan_repeats": 2, "contrast": "doppler"},
    {"en_face": "mean", "output_values": "gray"},
]


@pytest.fixture
def spectra(tomolith):
    shape = {"samples": 256, "ascans": 24, "bscans": 3}
    tomolith.run("simulate", "oct", output="s.npy", truth="true.json", phantom="flow", **shape)
    return "s.npy"


@pytest.mark.parametrize("flags", OCT_MODES)
def test_every_oct_mode(tomolith, device, spectra, flags):
    wanted, summary = of_the_command(tomolith, "oct", spectra, device=device, **flags)
    for source in (spectra, tl.read(spectra, "spectra"), np.load(spectra)):
        result = tl.reconstruct_oct(source, device=device, **flags)
        assert_array_equal(result.volume, wanted, strict=True)
        assert result.summary["dispersion"] == summary["dispersion"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ({"dispersion": "auto"}, {"dispersion_rad": "auto"}),
        ({"calibration": "true.json"}, {"calibration": "true.json"}),
        ({"output_values": "gray"}, {"output_values": "gray"}),
        ({"background": "rolling:6"}, {"background": "rolling", "background_reach": 6}),
        (
            {"dispersion": "9,2", "dispersion_sign": "-", "depths": "3:50"},
            {"dispersion_rad": (9, 2), "dispersion_sign": -1, "depths": slice(3, 50)},
        ),
    ],
)
def test_oct_of_a_recording(tomolith, device, spectra, flags, options):
    wanted, _ = of_the_command(tomolith, "oct", spectra, device=device, **flags)
    if "calibration" in options:
        options = {"calibration": tl.read(options["calibration"])}
    assert_array_equal(tl.oct(tl.read(spectra, "spectra"), device=device, **options), wanted)


def test_an_archive_brings_its_tables(tomolith, tmp_path, device):
    lines = np.random.default_rng(2).integers(1000, 4000, (6, 7, 32), dtype=np.uint16)
    header = {"Instrument/BinaryToElectronCountScaling": 540}
    chirp = np.arange(32) + np.sin(np.arange(32) / 10)
    entries = archive_entries(lines[:, 2:], apodization=lines[:, :2], header=header, Chirp=chirp)
    save_archive(tmp_path / "scan.oct", entries)
    wanted, _ = of_the_command(tomolith, "oct", "scan.oct", device=device)
    assert_array_equal(tl.oct(tl.read("scan.oct"), device=device), wanted)


def test_repeats_that_a_file_states(tomolith, device):
    tomolith.run("simulate", "oct", output="s.tif", phantom="flow", samples=128, ascans=8, bscans=2)
    recording = tl.read("s.tif")
    for values, frames in (("db", 2), ("complex", 8)):
        flags = {"output_values": values, "device": device}
        wanted, _ = of_the_command(tomolith, "oct", "s.tif", **flags)
        assert len(wanted) == frames
        assert_array_equal(tl.oct(recording, **flags), wanted)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("denoise", {}),
        ("denoise", {"tv_weight": 0.002, "slab": 32}),
        ("project", {}),
        ("project", {"geometry": "cone", "source_axis": 300, "source_detector": 500}),
    ],
)
def test_jobs_on_volumes(tomolith, device, command, flags):
    tomolith.run("simulate", "ct", output="s.h5", noise=True, shape="30,70,20", pixel=2)
    tomolith.run("ct", "s.h5", output="v.tif")
    wanted, _ = of_the_command(tomolith, command, "v.tif", device=device, **flags)
    for source in ("v.tif", tl.read("v.tif"), tl.reconstruct("s.h5")):
        with tl.Job(command, source, device=device, **flags) as job:
            assert_array_equal(job.run().volume, wanted, strict=True)
            assert_array_equal(job.slice(len(wanted) // 2), wanted[len(wanted) // 2])


def test_each_value_knows_its_origin(tomolith):
    tomolith.run("simulate", "ct", output="s.h5", **BEAMS["fan"])
    with open("settings.ini", "w") as file:
        file.write("filter = hann\nsize = 30\n")
    summary = tl.reconstruct("s.h5", config="settings.ini", size=20).summary
    assert (summary["filter"], summary["size"]) == ("hann", 20)
    wanted = {"size": "given", "filter": "given", "source-axis": "stated", "center": "found"}
    assert (wanted | {"method": "default"}).items() <= summary["origins"].items()
    assert summary["origins"].keys() <= {key for key, it in summary.items() if it is not None}
    json.dumps(summary)
