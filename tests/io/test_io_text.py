"""Reading lists of angles and INI files."""

from functools import partial

import numpy as np
import pytest
from io_support import call, real_scan, refusal, saved

angles, config = partial(call, "angles"), partial(call, "config")


@pytest.mark.parametrize(
    "text",
    [
        "-1.5\n0\n22.25",
        "\ufeff-1.5\r\n\r\n0\r\n22.25\r\n",
        "-1.5\r0\r2.225e1\r",
        "-1.5,0,22.25",
        "[-1.5, 0, 22.25]",
        "angles: -1.5 0 22.25",
        "-1,5;0;22,25",
        "-1,5 0 22,25",
        "-1,5\n0\n22,25\n",
        "Angle, deg\n-1,500\n0,000\n22,250\n",
        "# stage log\n-1.5 # first\n% pause\n0\n22.25\n",
        "Radiographs, scan 12\nAngle (°)\n\u22121.5°\n0 °\n22.25 deg\n",
        "180 views planned\n-1.5\n0\n22.25\n",
        "0,-1.5\n1,0\n2,22.25\n",
        "1: -1.5\n2: 0\n3: 22.25\n",
        "Scan;;\nNr;Winkel;\n1;-1,5;\n;;\n2;0;\n3;22,25;\n",
        '"index","angle"\n"1","-1,5"\n"2","0"\n"3","22,25"\n',
        '1,"-1,5"\n2,0\n3,"22,25"\n',
        ",0\n0,-1.5\n1,0.0\n2,22.25\n",
        ",theta,time\n0,-1.5,7\n1,0,8\n2,22.25,9\n",
        "time (s)\tangle (deg)\n7\t-1.5\n8\t0\n9\t22.25\n",
        "# time (s) angle (deg)\n7 -1.5\n8 0\n9 22.25\n",
        "-1.5 100ms\n0 100ms\n22.25 100ms\n",
        "p (1).tif;12:00:01;-1.5\np (2).tif;12:00:02;0\np (3).tif;12:00:03;22.25\n",
        "Time,Elapsed,Angle,Note\n3-1 12:01,7,-1.5,\n3-1 12:02,8,0,\n3-1 12:03,9,22.25,\n",
        "Time\tElapsed\tAngle\tNote\n3-1 12:01\t7\t-1.5\t\n3-1 12:02\t8\t0\n3-1 12:03\t9\t22.25\n",
        "Nr;Note;Angle;Current\n0;;-1,5;300\n1;;0;299\n2;;22,25;298\n",
        "Note\tAngle\tCurrent\n\t-1.5\t300\n\t0\t299\n\t22.25\t298\n",
        "Nr\t\tAngle\tCurrent\n7\t-1.5\t300\n8\t0\t299\n9\t22.25\t298\n",
        "Time,Angle,Note\n12:01,-1.5,\n12:02,0,beam lost\n12:03,22.25,\n",
        "#\tangle\ttime\n-1.5\t7\n0\t8\n22.25\t9\n",
        "#\tangle\ttime\n1\t-1.5\t7\n2\t0\t8\n3\t22.25\t9\n",
        "# Projection angles, sample A, May\n0,-1.5\n1,0.0\n2,22.25\n",
        "# scan 5, sample A, angles in degrees\n0,-1.5\n1,0.0\n2,22.25\n",
        "# semi-angle 10 mrad, wobble=0.5mrad\n-1.5\n0\n22.25\n",
        "file,angle_mode,position_deg\np1.tif,step,-1.5\np2.tif,step,0\np3.tif,step,22.25\n",
        "Angle;Current\n-1.5;300;ok\n0;299;ok\n22.25;298;ok\n",
        "# from rad_0001.tif\nrad_1.tif,-1.5\nrad_2.tif,0\nrad_3.tif,22.25\n",
        "Divergence: 2 mrad\nAngle (deg)\n-1.5\n0\n22.25\n",
        "file,angle\np1.tif,-1.5\np2.tif,0\np3.tif,22.25\n",
        "angle (mdeg)\n-1500\n0\n22250\n",
        "# divergence 10 µrad\n-1.5\n0\n22.25\n",
        "frame,angle,angle step\n0,-1.5,1\n1,0,1.5\n2,22.25,22.25\n",
        "Nr;Winkel (°)\n1;-1,5\n2;0\n3;22,25\n".encode("cp1252"),
    ],
)
def test_angle_lists(tmp_path, text):
    np.testing.assert_allclose(
        angles(saved(tmp_path, text))["angles"], np.radians([-1.5, 0, 22.25])
    )


@pytest.mark.parametrize(
    "text",
    [
        "# theta_rad\n0\n2\n4\n",
        "index,angle [radians]\n0,0\n1,2\n2,4\n",
        "0 rad, 2 rad, 4 rad",
        "Angle (mrad)\n0\n2000\n4000\n",
        "Angle (µrad)\n0\n2e6\n4e6\n",
        "rot_1(rad)\n0\n2\n4\n",
        "# scan.units=rad\n0\n2\n4\n",
    ],
)
def test_radians(tmp_path, text):
    assert angles(saved(tmp_path, text))["angles"] == [0, 2, 4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0\n1\nNaN\n3\n", "line 3: 'NaN'"),
        ("inf\n1\n2\n", "line 1"),
        ("n/a\n1\n2\n", "line 1"),
        ("index,angle\n0,about 1\n1,2.5\n2,4.5\n", "line 2: 'about'"),
        ("index,angle\n0,\n1,\n2,\n", "no angle beside it"),
        ("Nr;Angle;Elapsed\n0;;0\n1;;2.1\n", "line 2: there is no number under 'Angle'"),
        ("Elapsed,Angle\n0.5,\n2.1,\n", "no number under 'Angle'"),
        ("Rotation;Temp (deg C)\n0;20\n2;20.1\n", "which of the 2 columns"),
        ("Bio-Rad gel\n0\n90\n180\n", "span 180, as degrees would"),
        ("p0.tif,0.5\np1.tif,1.5\np2.tif,none,7\n", "line 3: 'p2.tif,none,7' is not laid out"),
        ("Nr\tElapsed\tAngle\n0\t0.5\t\n1\t2.1\t\n", "no number under 'Angle'"),
        ("# Projection angles, sample A\n0,0.0\n1,0.5\n", "may be a title"),
        ("0\n#N/A\n2\n", "line 2"),
        ("0\n1\n2x\n3\n", "line 3: '2x' is not a number"),
        ("0.5.1\n1\n2\n3\n", "line 1: '0.5.1' is not a number"),
        ("0\n1\n2\nTotal 3\n", "line 4"),
        ("1;0\n2;\n3;4\n4;6\n", "line 2"),
        ("0,0\n1,2\n2,4\n", "line 1: the commas are ambiguous"),
        ("998\n999\n1,000\n", "line 3: '1,000' is ambiguous"),
        ("0 (3.5)\n1 (4.5)\n2 (5.5)\n", "line 2: '1 (4.5)' has a number in brackets"),
        ("time;angle\n7;(3,5)\n9;(4,5)\n", "in brackets"),
        ("0,np.float64(3.5)\n1,np.float64(4.5)\n", "in brackets"),
        ("0 3.5mrad\n1 4.5mrad\n", "with a unit"),
        ("View 1: angle=0.0\nView 2: angle=0.5\n", "with a unit or a name"),
        ("0 position:11.3\n1 position:12.5\n", "with a unit or a name"),
        ("0,5mrad\n1,7mrad\n3,2mrad\n", "no numbers"),
        ("Nr;Winkel\n1;0,5°\n2;0,7°\n".encode("cp1252"), "UTF-8"),
        ("0,5°\n0,7°\n".encode("cp1252"), "UTF-8"),
        ("Angles, sample A\n0,0\n1,5\n3,0\n", "may be a title above decimals"),
        ("Angle,measured\n0,0\n0,5\n1,0\n", "may be a title above decimals"),
        ("Tooth scan, angles in degrees\n0,0\n0,2\n0,4\n", "may be a title above decimals"),
        ("frame,rotation,angle step\n0,0.5,1\n1,1.5,1\n", "which of the 3 columns"),
        ("5 0.1\n7 0.2\n", "which of the 2 columns"),
        ("degrees or radians\n0\n1\n", "both degrees and radians"),
        ("", "no numbers"),
        ("0\n1\n".encode("utf-16"), "save it as plain UTF-8"),
        ("0°\n1°\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_doubtful_angle_lists(tmp_path, text, words):
    assert words in refusal(saved(tmp_path, text), angles)


def test_angles_from_arrays(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.array([[0], [90]], ">i2"))
    assert angles(path)["angles"] == [0, np.pi / 2]
    np.save(path, [0, np.nan])
    assert "angle 1 (from 0) is NaN" in refusal(path, angles)
    np.save(path, np.ones((2, 3)))
    assert "vector" in refusal(path, angles)


@pytest.mark.parametrize(
    ("name", "column"), [("dls-pin-tiff/angles.txt", 0), ("nikon-xtekct/lego.ang", 1)]
)
def test_real_angle_lists(name, column):
    expected = np.loadtxt(real_scan(name), usecols=column, skiprows=column)
    np.testing.assert_allclose(angles(real_scan(name))["angles"], np.radians(expected))


def test_config(tmp_path):
    long_path = "folder/" * 100
    text = (
        "\ufeffSource_Axis = 180 ; mm\r\n   source detector:\xa01260 # mm\r\n[Tomolith]\r\n"
        f'\tflats = "my #1 flats.tif" # quoted\r\n--darks={long_path}\r\n[oct]\r\nsize = 1\r\n'
        "[ CT ]\r\nsize = '64'\r\nsource-axis = 180\r\n"
    )
    assert config(saved(tmp_path, text))["settings"] == {
        "source-axis": "180",
        "source-detector": "1260",
        "flats": "my #1 flats.tif",
        "darks": long_path,
        "size": "64",
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("size = 1\n\nSize = 2\n", "line 3: 'size' is set to '2' here and to '1' above"),
        ("[geometry]\npixel = 1\n", "unknown section [geometry]"),
        ("size = 1\nforce\n", "line 2"),
        ('flats = "a.tif\n', "quotes"),
        ("flats = " + "a" * 20000, "line 1 is over"),
        ("size = 1\n".encode("utf-16"), "UTF-8"),
        ("flats = é.tif\n".encode("latin-1"), "line 1 is not UTF-8"),
        ("[oct] # other\n[ct] pixel = 0.2\n", "line 2 goes on after its [section]"),
    ],
    ids=range(8),
)
def test_doubtful_config(tmp_path, text, words):
    assert words in refusal(saved(tmp_path, text), config)
