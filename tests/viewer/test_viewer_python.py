"""`tomolith.view()`, with sources in memory."""

import numpy as np
import pytest
import tomolith as tl
from viewer_support import Client


@pytest.fixture(autouse=True)
def has_viewer(serve, scan):
    serve(scan)


def test_a_scan_in_memory_with_an_array_for_a_flag(scan):
    source, flags = tl.read(scan), {"angles": np.arange(60) * -3.0, "center": 25}
    with tl.view(source, **flags) as viewer:
        assert f'<iframe src="{viewer.address}"' in viewer._repr_html_()
        picture = Client(viewer.address).picture("axial", index=2, changes={"filter": "hann"})
    wanted = tl.reconstruct(source, filter="hann", **flags).volume[2]
    np.testing.assert_allclose(picture, wanted, atol=2e-3 * wanted.max())
    assert "closed" in repr(viewer)


def test_a_bare_array_is_a_volume():
    volume = np.arange(120).reshape(4, 5, 6)[:, ::-1]
    with tl.view(volume) as viewer:
        client = Client(viewer.address)
        for axis, plane in enumerate(("axial", "coronal", "sagittal")):
            np.testing.assert_array_equal(client.picture(plane, index=1), volume.take(1, axis))


def test_spectra_in_memory(recording):
    spectra = np.load(recording)
    with tl.view(spectra, dispersion=(20, 5)) as viewer:
        client = Client(viewer.address)
        wanted = tl.reconstruct_oct(spectra, dispersion=(20, 5)).volume[1]
        np.testing.assert_array_equal(client.picture("bscan", index=1), wanted)
        np.testing.assert_array_equal(client.picture("spectra", index=1), spectra[1])


def test_bad_arguments_are_refused(scan):
    with pytest.raises(TypeError, match="centre"):
        tl.view(scan, centre=3)
    with pytest.raises(ValueError, match="mode"):
        tl.view(scan, mode="mri")
    with pytest.raises(OSError, match="absent"):
        tl.view("absent.h5")


def test_a_file_with_a_time_axis_is_read_one_volume_at_a_time(tmp_path):
    volumes = np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5)
    np.save(path := tmp_path / "series.npy", volumes)
    np.testing.assert_array_equal(tl.read(path, time_point=1).values, volumes[1])
    for flags in ({}, {"time_point": 2}):
        with pytest.raises(ValueError, match="holds 2 volume"):
            tl.read(path, **flags)
