"""Help, summaries, the layers of settings, `info` and `compare`."""

import re
import shlex

import numpy as np
import pytest
from ct_support import FLAT, PARALLEL, THREE, assert_discs, correlation, relative
from pytest import approx

COMMANDS = ["ct", "center", "project", "oct", "view", "calibrate", "denoise", "simulate", "info"]
COMMANDS += ["compare", "check", "bench", "probe"]


def flags_in_help(tomolith, command):
    return set(re.findall(r"^  (?:-\w, )?--([\w-]+)", tomolith.run(command, "-h").stdout, re.M))


def test_overview(tomolith):
    assert re.findall(r"^  (\w+)  ", tomolith.run("--help").stdout, re.M) == COMMANDS
    assert re.fullmatch(r"tomolith \d+\.\d+\.\d+\n", tomolith.run("--version").stdout)
    assert tomolith.run(status=2).stderr.startswith("Usage:")
    tomolith.refuses("reconstruct", status=2, saying=["reconstruct", "--help"])
    tomolith.refuses("bench", "prism", status=2, saying=["prism", "fan-slice"])
    tomolith.refuses("center", "a", "b", status=2, saying=["'b'"])


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_whose_flags_parse(tomolith, command):
    text = tomolith.run(command, "--help").stdout
    assert text.startswith(f"Usage: tomolith {command}")
    assert tomolith.run("help", command).stdout == text
    assert max(len(line) for line in text.splitlines()) <= 100
    examples = re.findall(r"^  tomolith (.*)", text.replace("\\\n", ""), re.M)
    assert examples
    for example in examples:
        assert tomolith.run(*shlex.split(example), "--help").stdout == text


def test_json_has_every_flag_with_the_value_used(tomolith, reconstruct):
    summary = reconstruct(FLAT.rows(3), FLAT, center=None, threads=3).summary
    assert flags_in_help(tomolith, "ct") - set(summary) <= {
        "config",
        "resume",
        "scratch",
        "slab",
        "sweep",
        "follow",
        "expect",
        "idle-time",
        "force",
        "help",
        "json",
        "quiet",
    }
    used = {"geometry": "fan", "detector": "flat", "source-axis": 100, "size": 128, "voxel": 0.5}
    used |= {"slices": "0:3", "views": "0:360", "angles": "0:360", "values": "attenuation"}
    used |= {"filter": "ramp", "method": "fbp", "precision": "fast", "threads": 3}
    assert {name: summary[name] for name in used} == used
    assert summary["center"] == approx(63.5, abs=0.05)
    assert set(summary["seconds"]) >= {"read", "axis", "filter", "backproject", "write", "total"}


def test_summary_goes_to_standard_error_and_quiet_keeps_warnings(tomolith, save):
    name = save(PARALLEL.project(THREE))
    done = tomolith.run("ct", name, output="a.npy", device="cpu", pixel=0.5)
    assert done.stdout == ""
    assert "\r" not in done.stderr
    for pattern in (r"axis +column 63\.\d+ \(found\)", r"kernel +cpu-", r"voxel 0\.5", "1/mm"):
        assert re.search(pattern, done.stderr)
    assert tomolith.run("ct", name, output="b.npy", device="cpu", quiet=True).stderr == ""
    done = tomolith.run("ct", name, output="c.npy", device="cpu", quiet=True, views="0:150")
    assert {line.split()[0] for line in done.stderr.splitlines()} == {"warning:"}


def test_flags_win_over_config_and_it_over_the_scan(tomolith, reconstruct, tmp_path):
    tomolith.run("simulate", "ct", output="s.h5", geometry="fan", shape="90,2,64", source_axis=300)
    (tmp_path / "my.ini").write_text("source-axis = 310\nsize = 20\n[center]\nsize = 7\n")

    def used(**flags):
        result = reconstruct("s.h5", **flags)
        summary = result.summary
        return summary["source-axis"], summary["source-detector"], result.image.shape[-1]

    assert used() == (300, 600, 64)
    assert used(config="my.ini") == (310, 600, 20)
    assert used(config="my.ini", source_axis=320) == (320, 600, 20)
    assert used(geometry="parallel") == (None, None, 64)


def test_config_may_have_a_section_for_every_command(tomolith, reconstruct, tmp_path):
    listed = tomolith.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines()]
    sections = [f"[{name}]\nsize = {20 if name == 'ct' else 7}\n" for name in names]
    (tmp_path / "my.ini").write_text("".join(sections))
    result = reconstruct(FLAT.project(THREE), config="my.ini", **FLAT.flags() | {"size": None})
    assert result.image.shape[-1] == 20


def test_config_alone_describes_a_scan(reconstruct, tmp_path):
    lines = [f"{name} = {value}\n" for name, value in FLAT.flags().items()]
    (tmp_path / "my.ini").write_text("[ct]\n" + "".join(lines))
    assert_discs(reconstruct(FLAT.project(THREE), config="my.ini").image, 0.5, THREE)
    result = reconstruct("scan.npy", config="my.ini", angle_step=0.5, views="0:200")
    assert result.summary["angles"] == "0:180"


@pytest.mark.parametrize(("line", "saying"), [("sise = 8", "sise"), ("size = big", "big")])
def test_bad_config(tomolith, save, tmp_path, line, saying):
    (tmp_path / "my.ini").write_text(line)
    name = save(PARALLEL.project(THREE))
    flags = {"config": "my.ini", "output": "v.npy"}
    tomolith.refuses("ct", name, **flags, status=2, saying=["my.ini", saying])


def test_info_says_what_ct_would_do(tomolith, reconstruct):
    scan = FLAT.but(offset=2.5)
    rows = scan.rows(3)
    done = reconstruct(rows, scan, center=None).summary
    before = tomolith.files()
    info = tomolith.summary("info", "scan.npy", **scan.flags() | {"center": None})
    assert tomolith.files() == before
    assert info["file-shape"] == [360, 3, 128]
    middle = rows[180]
    assert [info["low"], info["high"], info["mean"]] == approx([0, middle.max(), middle.mean()])
    for name in ("center", "size", "voxel", "values", "slices", "filter", "method"):
        assert info[name] == done[name], name


def test_info_on_a_volume_and_on_a_scan_that_lacks_flags(tomolith, save):
    name = save(PARALLEL.rows(3))
    tomolith.run("ct", name, output="v.tif", filter="hann", device="cpu")
    text = tomolith.run("info", "v.tif").stdout
    assert "3 x 128 x 128 of f32" in text
    assert 'filter = "hann"' in text
    summary = tomolith.summary("info", "v.tif")
    assert (summary["filter"], summary["memory"]) == (None, None)
    assert "--source-axis" in tomolith.summary("info", name, geometry="fan")["warnings"][0]


def test_info_knows_the_method_for_a_helix(tomolith):
    flags = {"geometry": "cone", "helix": 40, "angles": "0:720", "shape": "20,8,16"}
    tomolith.run("simulate", "ct", output="helix.h5", **flags)
    assert tomolith.summary("info", "helix.h5")["method"] == "fbp"
    assert tomolith.summary("info", "helix.h5", lean=1)["method"] == "sart"
    stopped = tomolith.summary("info", "helix.h5", lean=1, method="fbp")
    assert "would stop" in stopped["warnings"][0]


def test_info_on_the_files_of_oct(tomolith):
    tomolith.run("simulate", "oct", output="s.npy", truth="true.json", samples=64, ascans=4)
    assert "calibration for 64 samples" in tomolith.run("info", "true.json").stdout
    assert "`tomolith oct`" in tomolith.run("info", "s.npy").stderr


def test_compare(tomolith, save):
    random = np.random.default_rng(1)
    b = random.normal(3, 1, (5, 20, 30))
    a = 1.1 * b + random.normal(0, 0.2, b.shape)
    names = save(a, "a.npy"), save(b, "b.npy")
    found = tomolith.summary("compare", *names)
    expected = {
        "relative": relative(a, b),
        "rms": np.sqrt(np.mean((a - b) ** 2)),
        "largest": np.abs(a - b).max(),
        "correlation": correlation(a, b),
        "scale": np.vdot(a, b) / np.vdot(b, b),
    }
    assert {name: found[name] for name in expected} == approx(expected, rel=1e-5)
    tomolith.run("compare", *names, tolerance=1.01 * expected["relative"])
    done = tomolith.run("compare", *names, tolerance=0.99 * expected["relative"], status=1)
    assert "tolerance" in done.stderr


def test_compare_does_not_pass_over_nan_or_shape(tomolith, save):
    ones = np.ones((4, 6))
    names = save(np.where(np.eye(4, 6), np.nan, 1), "a.npy"), save(ones, "b.npy")
    assert tomolith.summary("compare", *names, tolerance=1, status=1)["unmatched"] == 4
    turned = save(ones.T, "c.npy")
    tomolith.refuses("compare", turned, "b.npy", status=1, saying=["6 x 4", "4 x 6"])


@pytest.mark.parametrize("line", ["pixel = 1,5", "volume-center = 1,5, 0"])
def test_a_comma_that_may_be_decimal_in_a_config_file(tomolith, save, tmp_path, line):
    (tmp_path / "c.ini").write_text(line)
    flags = {"config": "c.ini", "output": "v.npy", "saying": ["one number or two"]}
    tomolith.refuses("ct", save(PARALLEL.rows(1)), status=2, **flags)


@pytest.mark.parametrize("text", ["6,50E-03", "0,0065", "6.5e-3", "65e-4,65e-4"])
def test_a_pixel_with_a_decimal_comma_or_an_exponent(reconstruct, tmp_path, text):
    (tmp_path / "c.ini").write_text(f"pixel = {text}")
    assert reconstruct(PARALLEL.rows(1), config="c.ini").summary["pixel"] == 0.0065


def test_angles_that_a_tiff_cannot_keep_are_noted(tomolith, save):
    angles = save(np.arange(8.0) ** 2, "angles.npy")
    done = tomolith.run("simulate", "ct", shape="8,2,8", angles=angles, output="scan.tif")
    assert "the same --angles" in done.stderr
