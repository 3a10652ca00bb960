"""An open job makes planes and B-scans from what has come so far."""

import os

import h5py
import numpy as np
import pytest
import tomolith
import zarr
from follow_support import (
    AXIS,
    COLUMNS,
    COUNTS,
    DEGREES,
    FLATS,
    ROWS,
    VIEWS,
    poll_until,
    put,
    start_dxchange,
    write_tiffs,
)


def of_first(views, **flags):
    flags |= {"flats": FLATS, "angles": "0:180", "device": "cpu"}
    return tomolith.reconstruct(COUNTS, views=slice(0, views), **flags).volume


@pytest.fixture(params=["folder", "swmr", "preallocated", "pipe"])
def writer(request, tmp_path):
    """The source, its flags, a function that adds a range of views, and one that ends the scan."""
    if request.param == "folder":
        write_tiffs(tmp_path / "scan", "flat", FLATS, range(4))
        flags = {"expect": (VIEWS, 4), "angles": "0:180"}
        yield (
            tmp_path / "scan",
            flags,
            lambda it: write_tiffs(tmp_path / "scan", "p", COUNTS, it),
            int,
        )
    elif request.param == "pipe":
        reader, camera = os.pipe()
        flags = {"shape": COUNTS.shape, "type": "u16", "angles": "0:180", "flats": FLATS}
        yield f"/dev/fd/{reader}", flags, lambda it: os.write(camera, COUNTS[it].tobytes()), int
        os.close(reader)
        os.close(camera)
    else:
        room = VIEWS * (request.param == "preallocated")
        with start_dxchange(tmp_path / "scan.h5", room, 0 * DEGREES, libver="v110") as file:
            file.swmr_mode = True

            def add(views):
                put(file["exchange/theta"], views.start, DEGREES[views])
                put(file["exchange/data"], views.start, COUNTS[views])

            yield tmp_path / "scan.h5", {}, add, file.close


@pytest.mark.filterwarnings("ignore")
def test_planes_fill_in(writer):
    source, flags, add, end = writer
    with tomolith.Job("ct", source, follow=True, center=AXIS, device="cpu", **flags) as job:
        assert job.poll().views == 0
        with pytest.raises((ValueError, RuntimeError, OSError), match="no views yet"):
            job.plane("axial")
        for first, views in [(0, 12), (12, 40)]:
            add(range(first, views))
            assert poll_until(job, views).expected_views == VIEWS
            expected = of_first(views, center=AXIS)
            np.testing.assert_allclose(job.plane("axial", 1), expected[1], atol=1e-5)
            np.testing.assert_allclose(job.slice(2), expected[2], atol=1e-5)
        job.update(center=None, threads=1)
        assert job.plane("coronal").shape == (ROWS, COLUMNS)
        add(range(40, VIEWS))
        end()
        np.testing.assert_allclose(job.run().volume, of_first(VIEWS), atol=1e-6)
        assert job.poll() == (VIEWS, VIEWS, True, False)


def test_views_without_angles_are_not_placed_by_a_guess(tmp_path):
    write_tiffs(tmp_path, "p", COUNTS, range(20))
    with tomolith.Job("ct", tmp_path, follow=True, angles="0:180", flats=FLATS) as job:
        assert poll_until(job, 20).expected_views is None
        with pytest.raises((ValueError, RuntimeError), match="give --expect"):
            job.plane("axial")


def test_a_folder_of_another_format_is_watched(tmp_path):
    array = zarr.create_array(
        tmp_path / "scan.zarr",
        shape=COUNTS.shape,
        dtype="u2",
        chunks=(10, ROWS, COLUMNS),
        zarr_format=2,
    )
    with tomolith.Job("ct", tmp_path / "scan.zarr", follow=True) as job:
        for views in (20, 50):
            array[:views] = COUNTS[:views]
            assert poll_until(job, views).expected_views == VIEWS


def test_polling_shows_files_that_come_after_the_end(tmp_path):
    write_tiffs(tmp_path, "p", COUNTS, range(40))
    with tomolith.Job("ct", tmp_path, follow=True, idle_time=0.1) as job:
        poll_until(job, 40, is_complete=True)
        write_tiffs(tmp_path, "p", COUNTS, range(40, VIEWS))
        assert job.poll() == (VIEWS, None, False, True)


def test_closing_ends_no_file_that_is_opened_for_each_write(tmp_path):
    start_dxchange(tmp_path / "scan.h5", VIEWS).close()
    with tomolith.Job("ct", tmp_path / "scan.h5", follow=True) as job:
        for views in (30, VIEWS):
            with h5py.File(tmp_path / "scan.h5", "a") as file:
                put(file["exchange/data"], 0, COUNTS[:views])
            assert not poll_until(job, views).is_complete


@pytest.mark.parametrize("link", ["external", "virtual"])
def test_frames_in_another_file(tmp_path, link):
    options = {"chunks": (4, ROWS, COLUMNS), "compression": "gzip"}
    with h5py.File(tmp_path / "frames.h5", "w", libver="v110") as frames:
        data = frames.create_dataset("data", COUNTS.shape, np.uint16, **options)
        with h5py.File(tmp_path / "scan.h5", "w", libver="v110") as file:
            file["exchange/theta"] = DEGREES
            if link == "external":
                file["exchange/data"] = h5py.ExternalLink("frames.h5", "data")
            else:
                layout = h5py.VirtualLayout(COUNTS.shape, np.uint16)
                layout[:] = h5py.VirtualSource("frames.h5", "data", COUNTS.shape)
                file.create_virtual_dataset("exchange/data", layout)
        frames.swmr_mode = True
        flags = {"follow": True, "flats": FLATS, "device": "cpu"}
        with tomolith.Job("ct", tmp_path / "scan.h5", **flags) as job:
            put(data, 0, COUNTS[:30])
            poll_until(job, 30)
            put(data, 30, COUNTS[30:] * (np.arange(ROWS)[:, None] > 0))
            poll_until(job, VIEWS, is_complete=True)

            def finish_writing(fraction):
                if fraction > 0 and frames:
                    put(data, 30, COUNTS[30:])
                    frames.close()

            volume = job.run(progress=finish_writing).volume
            np.testing.assert_allclose(volume, of_first(VIEWS), atol=1e-6)


def test_a_scan_that_goes_on_during_the_job_is_made_again(tmp_path):
    write_tiffs(tmp_path, "p", COUNTS, range(VIEWS))
    write_tiffs(tmp_path, "flat", FLATS, range(2))

    def add_flats(fraction):
        if fraction > 0 and not (tmp_path / "flat_0003.tif").exists():
            write_tiffs(tmp_path, "flat", FLATS, range(2, 4))

    flags = {"follow": True, "expect": (VIEWS, 2), "angles": "0:180", "device": "cpu"}
    volume = tomolith.reconstruct(tmp_path, progress=add_flats, **flags).volume
    np.testing.assert_array_equal(volume, of_first(VIEWS))


@pytest.mark.filterwarnings("ignore")
def test_bscans_of_a_pipe(tmp_path):
    spectra = np.random.default_rng(1).integers(1000, 3000, (5, 8, 128), np.uint16)
    flags = {"samples": 128, "ascans": 8, "background": "none", "device": "cpu"}
    expected = tomolith.reconstruct_oct(spectra, **flags).volume
    os.mkfifo(tmp_path / "camera")
    with tomolith.Job("oct", tmp_path / "camera", follow=True, **flags) as job:
        assert job.poll().views == 0
        with open(tmp_path / "camera", "wb", buffering=0) as camera:
            camera.write(spectra.tobytes()[:7000])
            poll_until(job, 3)
            np.testing.assert_array_equal(job.slice(-1), expected[2])
            camera.write(spectra.tobytes()[7000:] + bytes(10))
        poll_until(job, 5, is_complete=True)
        np.testing.assert_array_equal(job.run().volume, expected)
