"""The viewer's pictures and runs against the commands, and against the arrays that it shows."""

import h5py
import numpy as np
import pytest
from viewer_support import decode, eventually

PLANES = ("axial", "coronal", "sagittal")
VOLUME = np.random.default_rng(1).random((9, 21, 34), np.float32)


@pytest.mark.parametrize("values", [VOLUME, (VOLUME * 999).astype(np.uint16), VOLUME + 1j * VOLUME])
def test_planes_of_a_volume_are_its_own(serve, tmp_path, values):
    np.save(tmp_path / "volume.npy", values)
    viewer = serve("volume.npy")
    for axis, plane in enumerate(PLANES):
        for index in (0, 8, 3):
            whole = np.abs(values).take(index, axis)
            np.testing.assert_allclose(viewer.picture(plane, index=index), whole, rtol=1e-6)
            part = viewer.picture(plane, index=index, box=[2, 5, 7, 19])
            np.testing.assert_allclose(part, whole[2:7, 5:19], rtol=1e-6)


def test_a_small_screen_gets_the_samples_in_the_middle_of_its_pixels(serve, tmp_path):
    np.save(tmp_path / "volume.npy", VOLUME)
    request = {"plane": "axial", "index": 2, "screen": [5, 16]}
    pixels, facts = decode(serve("volume.npy").expect("picture", request))
    assert (facts["bin"], facts["corner"]) == ([4, 2], [0.5, 0])
    np.testing.assert_array_equal(pixels, VOLUME[2, 2:20:4, 1::2])


def test_a_volume_is_not_loaded(serve, tomolith, tmp_path):
    tomolith.skip_if_sanitized()
    volume = np.lib.format.open_memmap(tmp_path / "large.npy", "w+", np.uint16, (1024, 1024, 1024))
    volume[512, 512, 512] = 7
    volume.flush()
    viewer = serve("large.npy")
    for plane in PLANES:
        assert viewer.picture(plane, screen=[32, 32]).shape == (32, 32)
        assert viewer.picture(plane, box=[500, 500, 520, 520])[12, 12] == 7
    assert viewer.resident_bytes("VmHWM") < volume.nbytes / 10


@pytest.mark.parametrize(
    ("flags", "mode"),
    [
        ({}, "volume"),
        ({"memory": "1G"}, "volume"),
        ({"center": 16}, "ct"),
        ({"output": "made.tif"}, "ct"),
        ({"window": "hann"}, "oct"),
        ({"config": "oct.ini"}, "oct"),
        ({"mode": "oct"}, "oct"),
    ],
)
def test_flags_tell_what_a_plain_array_is(serve, scan, recording, tmp_path, flags, mode):
    with h5py.File(scan) as file:
        np.save(tmp_path / "ct.npy", -np.log(file["exchange/data"][:] / np.float32(20000)))
    (tmp_path / "oct.ini").write_text("[oct]\nwindow = gauss\n")
    assert serve("ct.npy" if mode == "ct" else recording, **flags).facts("setup")["mode"] == mode


def test_a_bad_start_is_refused_in_the_terminal(serve, tomolith, scan):
    port = serve(scan).port
    tomolith.refuses("view", "absent.h5", status=1, saying=["absent.h5"])
    tomolith.refuses("view", scan, port=port, status=1, saying=[str(port), "--port"])
    tomolith.refuses("view", scan, filter="soft", status=2, saying=["--filter", "ramp"])
    tomolith.refuses("view", scan, mode="volume", rings=True, status=2, saying=["--rings"])


def test_oct_pictures_are_those_of_the_command(serve, tomolith, recording, tmp_path):
    viewer, flags = serve(recording, mode="oct", window="gauss"), {"dispersion": "20,5"}
    tomolith.run("oct", recording, output="bscans.npy", window="gauss", **flags)
    bscan = viewer.picture("bscan", index=4, changes=flags)
    np.testing.assert_array_equal(bscan, np.load(tmp_path / "bscans.npy")[4])
    flags |= {"en-face": "max", "depths": "20:60"}
    tomolith.run("oct", recording, output="view.npy", window="gauss", **flags)
    view = viewer.picture("en-face", changes=flags)
    np.testing.assert_array_equal(view, np.load(tmp_path / "view.npy"))
    np.testing.assert_array_equal(viewer.picture("spectra", index=4), np.load(recording)[4])


def test_a_config_file_gives_settings_but_pictures_write_nothing(serve, tomolith, scan, tmp_path):
    (tmp_path / "my.ini").write_text("[ct]\nfilter = hann\noutput = volume.npy\ncenter = 20\n")
    viewer = serve(scan, config="my.ini", center=25)
    picture = viewer.picture("axial", index=3)
    assert not (tmp_path / "volume.npy").exists()
    tomolith.run("ct", scan, config="my.ini", center=25)
    np.testing.assert_allclose(
        picture, np.load(tmp_path / "volume.npy")[3], atol=1e-4 * picture.max()
    )


def test_a_run_replaces_only_what_the_viewer_wrote(serve, scan, tmp_path):
    output = tmp_path / "volume.npy"
    viewer = serve(scan, output=output)
    output.write_text("precious")
    viewer.facts("run", {})
    assert "--force" in viewer.end_of_run()["message"]
    assert output.read_text() == "precious"
    output.unlink()
    for size in (20, 30):
        viewer.facts("run", {"changes": {"size": str(size)}})
        assert viewer.end_of_run()["state"] == "done"
        assert np.load(output).shape == (12, size, size)


def test_a_run_shows_progress_and_can_be_cancelled(serve, scan, tmp_path):
    viewer = serve(scan, output="volume.npy")
    viewer.facts("run", {"changes": {"method": "sirt", "iterations": "1000000", "tolerance": "0"}})
    eventually(lambda: viewer.facts("status")["run"]["fraction"] > 0)
    assert viewer.ask("run", {}) == (400, b"the job is running already")
    viewer.picture("axial")
    viewer.facts("cancel", {})
    assert viewer.end_of_run()["state"] == "cancelled"
    assert not (tmp_path / "volume.npy").exists()


def test_the_output_is_checked_before_a_pipe_is_read(serve, tomolith, scan, tmp_path):
    serve(scan, output="new/{name}_{time}.tif", series=30)
    (tmp_path / "old.tif").write_text("precious")
    for name, status in (("a.xyz", 2), ("absent/a.tif", 1), ("old.tif", 1)):
        for flags in ({"shape": "9,9", "type": "u16"}, {"samples": 256}):
            tomolith.refuses("view", "-", output=name, **flags, status=status, saying=[name])
