"""Reading curves, OCTproZ's settings and calibration files."""

import json
from functools import partial

import numpy as np
import pytest
from io_support import call, measured_file, refusal, saved

curve, octproz = partial(call, "curve"), partial(call, "octproz")
copy_calibration = partial(call, "calibration")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff  -5.0e-1\r\n  1.25E+000\r\n  7\r\n",
        "Sample Number;Sample Value\n0;-0.5\n1;1.25\n2;7\n",
        "0;-0,5\n1;1,25\n2;7\n",
        "n\tphase\n1\t-0.5\n2\t1.25\n3\t7\n",
        "-0.5;0\n1.25;1\n7;2\n",
        "0,-0.5\n1,1.25\n2,7\n",
        "Wavelength, nm\n-0,5\n1,25\n7,0\n",
        "-0.5, 1.25, 7",
        ",n,value\n0,0,-0.5\n1,1,1.25\n2,2,7\n",
    ],
)
def test_curves(tmp_path, text):
    assert curve(saved(tmp_path, text))["values"] == [-0.5, 1.25, 7]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0;5\n1;6\n3;7\n", "without gaps"),
        ("0,5\n1,6\n2,7\n", "ambiguous"),
        ("n;value\n0;\n1;\n", "no value beside it"),
        ("0;1.200,5\n1;1.201,5\n", "thousands"),
        ('0,"1,200.5",7\n1,"1,201.5",8\n', "thousands"),
        ("1\nnan\n3\n", "line 2"),
    ],
)
def test_doubtful_curves(tmp_path, text, words):
    assert words in refusal(saved(tmp_path, text), curve)


def test_identity_curve(tmp_path):
    assert curve(saved(tmp_path, "n,value\n0,0\n1,1\n2,2\n"))["values"] == [0, 1, 2]


def test_binary_curves(tmp_path):
    np.save(tmp_path / "a.npy", np.array([3, 1, 2], ">i2"))
    np.array([3, 1, 2], "<f4").tofile(tmp_path / "a.data")
    assert [curve(path)["values"] for path in tmp_path.iterdir()] == [[3, 1, 2]] * 2
    np.save(tmp_path / "a.npy", [1, np.inf])
    assert "value 1 (from 0)" in refusal(tmp_path / "a.npy", curve)


def test_measured_curves():
    folder = measured_file("oct/thorlabs-parts")
    assert curve(folder / "Chirp.data")["values"][1024] == pytest.approx(1197.142)
    for path in folder.glob("*.dat"):
        np.testing.assert_array_equal(curve(path)["values"], np.loadtxt(path))
    path = measured_file("oct/octproz-settings/resample_from_polynomial.csv")
    assert curve(path)["values"][512] == pytest.approx(406.320147)


def test_measured_octproz():
    reply = octproz(measured_file("oct/octproz-settings/settings_2025.ini"))
    black, white = map(float, reply["settings"].pop("range").split(":"))
    assert (black, white) == pytest.approx((-30 + 27.0927, 100 + 27.0927), abs=1e-4)
    assert reply["warnings"] == []
    assert reply["settings"] == {
        "samples": "1024",
        "ascans": "512",
        "type": "u16",
        "background": "none",
        "resample-polynomial": "0.535239,871.817574,-170.633784,97.249716",
        "interpolation": "cubic",
        "dispersion-polynomial": "0,97,-96.625,-0.375",
        "window": "hann",
        "window-fill": "0.95",
        "window-center": "0.5",
        "fixed-pattern": "yes",
        "output-values": "db",
    }


def test_octproz_steps(tmp_path):
    keys = (
        "bitshift=true flip_bscans=true sinusoidal_scan_correction=true windowing=@Invalid() "
        "background_removal=true background_removal_window_size=8 resampling=true log= "
        "custom_resampling=true custom_resampling_filepath=C:\\\\lab\\\\k.csv min=10 max=70 "
        "coeff=2 addend=0.1 post_processing_background_removal=true"
    )
    text = "[Virtual%20OCT%20System]\nwidth=1664\nbit_depth=8\n[processing]\n"
    (tmp_path / "k.csv").touch()
    reply = octproz(saved(tmp_path, text + keys.replace(" ", "\r\n")))
    black, white = map(float, reply["settings"].pop("range").split(":"))
    theirs = 2 * ((10 * np.log10(300**2 / 832) - 10) / 60 + 0.1)
    assert (20 * np.log10(300) - black) / (white - black) == pytest.approx(theirs)
    assert ["post-processing-background-removal" in it for it in reply["warnings"]] == [True]
    assert reply["settings"] == {
        "samples": "1664",
        "type": "u8",
        "bit-shift": "4",
        "background": "rolling:8",
        "resample": str(tmp_path / "k.csv"),
        "interpolation": "linear",
        "window": "none",
        "flip": "even",
        "sinusoidal": "yes",
        "output-values": "db",
    }


def test_other_ini_files(tmp_path):
    assert octproz(saved(tmp_path, "samples=8\n[oct]\nwindow=hann\n"))["settings"] is None
    assert "true or false" in refusal(saved(tmp_path, "[processing]\nlog=maybe\n"), octproz)
    text = "[processing]\nwindowing=true\nwindow_type=6\n"
    assert "0 to 5" in refusal(saved(tmp_path, text), octproz)


def test_calibration_files(tmp_path):
    stored = {"format": "tomolith-oct-calibration", "version": 1, "samples": 2}
    stored |= {"positions": [0, 1 / 3], "phase_rad": [np.pi, -1e-300], "details": {"a": [1]}}
    path, copy = saved(tmp_path, json.dumps(stored | {"samples": 2.0})), tmp_path / "copy.cal"
    copy_calibration(path, to=str(copy))
    assert json.loads(copy.read_text()) == stored
    assert "--force" in refusal(path, copy_calibration, to=str(path))
    for content, words in [
        (json.dumps(stored | {"version": 2}), "later Tomolith"),
        (json.dumps(stored | {"samples": 3}), "'positions'"),
        (json.dumps(stored)[:-9], "not a whole Tomolith calibration"),
        (json.dumps(stored, indent=1).replace('"samples": 2', '"samples": 2,'), "line 4"),
        (b"\x93NUMPY\0", "not a whole Tomolith calibration"),
    ]:
        assert words in refusal(saved(tmp_path, content), copy_calibration, to=str(copy))
    assert set(tmp_path.iterdir()) == {path, copy}
