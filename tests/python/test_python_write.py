"""tomolith.write() makes the files that the command makes."""

import numpy as np
import pytest
import tomolith as tl
from jobs_support import FORMATS, assert_same
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _scan(tomolith, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = {"geometry": "fan", "shape": "60,5,40", "pixel": "2,3", "noise": True, "darks": 50}
    tomolith.run("simulate", "ct", output="s.h5", **flags)


@pytest.mark.parametrize("output", FORMATS)
def test_a_result_in_every_format(tomolith, tmp_path, output):
    wanted = "wanted" + output[3:]
    tomolith.run("ct", "s.h5", output=wanted, output_type="f32")
    tl.write(output, tl.reconstruct("s.h5"))
    assert_same(tmp_path / output, tmp_path / wanted)
    if output in ("out.tif", "out.h5"):
        made, expected = tl.read(output), tl.read(wanted)
        assert made.spacing_mm == expected.spacing_mm == pytest.approx((1.5, 1, 1))
        assert made.metadata["settings"]["center"] == expected.metadata["settings"]["center"]


def test_a_scan_keeps_its_geometry_and_flats():
    tl.write("copy.h5", tl.read("s.h5"))
    assert_array_equal(tl.reconstruct("copy.h5").volume, tl.reconstruct("s.h5").volume)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "complex64"])
def test_types_that_are_kept(dtype):
    values = (np.arange(60).reshape(3, 4, 5) * (1 + 2j if dtype == "complex64" else 1)).astype(
        dtype
    )
    tl.write("v.npy", values[:, ::-1])
    assert_array_equal(np.load("v.npy"), values[:, ::-1], strict=True)


def test_each_librarys_arrays(kind):
    values = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    tl.write("v.tif", kind.put(values), spacing_mm=(2, 0.5, 0.5))
    volume = tl.read("v.tif")
    assert_array_equal(volume.values, values.astype(np.float32), strict=True)
    assert volume.spacing_mm == (2, 0.5, 0.5)


def test_nothing_is_replaced_unasked(tmp_path):
    (tmp_path / "v.npy").write_text("older")
    with pytest.raises(OSError, match="exists"):
        tl.write("v.npy", np.ones((2, 2)))
    assert (tmp_path / "v.npy").read_text() == "older"
    tl.write("v.npy", np.ones((2, 2)), force=True)
    assert np.load("v.npy").shape == (2, 2)


FAN = {"geometry": "fan", "source_axis": 250, "source_detector": 500}
CONE = FAN | {"geometry": "cone"}
UNEVEN = np.linspace(0, 1, 50, endpoint=False) ** 1.2 * 360


@pytest.mark.parametrize(
    ("flags", "part"),
    [
        ({"center": 17}, ...),
        (FAN, ...),
        (FAN, 2),
        (FAN | {"angles": UNEVEN}, ...),
        (CONE | {"detector_tilt": 2}, ...),
        (CONE | {"helix": 3}, ...),
    ],
)
def test_projections_in_memory_keep_their_geometry(flags, part):
    volume = tl.reconstruct("s.h5").volume[part]
    tl.Job("project", volume, output="wanted.h5", **flags).run()
    method = {"method": "sirt", "iterations": 1} if "helix" in flags else {}
    wanted = tl.reconstruct("wanted.h5", **method).volume
    made = tl.Job("project", volume, **flags).run()
    assert_array_equal(tl.reconstruct(made, **method).volume.squeeze(), wanted.squeeze())
    tl.write("made.h5", made)
    assert_array_equal(tl.reconstruct("made.h5", **method).volume, wanted)
    assert tl.read("made.h5").metadata["scan"] == tl.read("wanted.h5").metadata["scan"]
    if "angles" in flags or "helix" in flags:
        with pytest.raises(ValueError, match="cannot hold its angles"):
            tl.write("made.tif", made)
    else:
        tl.write("made.tif", made)
        assert_array_equal(tl.reconstruct("made.tif").volume.squeeze(), wanted.squeeze())


def test_a_grid_that_is_lost_is_named(tomolith, recwarn):
    tomolith.run("simulate", "ct", output="cone.h5", geometry="cone", shape="40,16,24")
    tl.write("whole.h5", tl.read("cone.h5"))
    assert not [it for it in recwarn if "grid" in str(it.message)]
    part = tl.read("cone.h5", rows=slice(2, 9))
    with pytest.warns(UserWarning, match="keeps no grid") as caught:
        tl.write("part.h5", part)
    flags = str(caught[0].message).partition(" with ")[2].split()
    tomolith.run("ct", "part.h5", *flags, output="v.npy", object_width=part.object_width)
    assert_array_equal(np.load("v.npy"), tl.reconstruct(part).volume)


def test_each_kind_is_read_back_as_itself(tomolith):
    tl.write("array.h5", np.ones((3, 4, 5)))
    assert isinstance(tl.read("array.h5"), tl.Volume)
    tomolith.run("simulate", "oct", output="o.h5", samples=64, ascans=8, repeats=2, truth="c.json")
    tl.write("spectra.h5", tl.read("o.h5"))
    assert tl.read("spectra.h5").settings["repeats"] == 2
    assert_array_equal(tl.oct(tl.read("spectra.h5")), tl.oct(tl.read("o.h5")))
    with pytest.raises(TypeError, match="no calibration"):
        tl.write("x.json", tl.read("c.json"))
