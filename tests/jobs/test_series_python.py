"""A time series in Python: a 4D array, or an open job that steps through the volumes."""

import numpy as np
import pytest
import tomolith
from follow_support import (
    AXIS,
    COLUMNS,
    DEGREES,
    FLATS,
    ROWS,
    VIEWS,
    counts_of,
    integrals_of,
    poll_until,
    put,
    start_dxchange,
)

RUNS = counts_of(np.stack([integrals_of(DEGREES, growth) for growth in range(3)]))
FLAGS = {"flats": FLATS, "angles": "0:180", "device": "cpu"}


def test_a_4d_array_gives_a_4d_array():
    result = tomolith.reconstruct(np.asfortranarray(RUNS), pixel=0.5, **FLAGS)
    assert result.spacing_mm == (None, 0.5, 0.5, 0.5)
    assert result._repr_png_().startswith(b"\x89PNG")
    flags = FLAGS | {"center": result.summary["center"], "pixel": 0.5}
    expected = [tomolith.reconstruct(run, **flags).volume for run in RUNS]
    np.testing.assert_allclose(result.volume, expected, atol=1e-6)
    out = np.zeros((3, ROWS + 1, COLUMNS, COLUMNS), np.float32)
    with pytest.raises(ValueError, match=r"follow one another|contiguous"):
        tomolith.reconstruct(RUNS, out=out[:, 1:], **FLAGS)


def test_an_open_job_steps_through_the_volumes():
    with tomolith.Job("ct", RUNS, **FLAGS) as job:
        assert job.resolve() == (3, ROWS, COLUMNS, COLUMNS)
        volumes = job.run().volume
        for time in (2, 0, 1):
            job.update(time_point=time)
            np.testing.assert_allclose(job.plane("axial", 1), volumes[time, 1], atol=1e-5)
            assert job.summary["volumes"] == 3
        job.hold_estimates()
        job.update(center=AXIS + 1, time_point=2)
        expected = tomolith.reconstruct(RUNS[2], center=AXIS + 1, lean=0, **FLAGS).volume
        np.testing.assert_allclose(job.plane("axial", 1), expected[1], atol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_volumes_are_counted_as_they_come(tmp_path):
    degrees = np.arange(3 * VIEWS) * 180 / VIEWS
    counts = counts_of(integrals_of(degrees))
    with start_dxchange(tmp_path / "scan.h5", theta=degrees, libver="v110") as file:
        file.swmr_mode = True
        with tomolith.Job("ct", tmp_path / "scan.h5", follow=True, series=VIEWS) as job:
            for views, volumes in [(20, 1), (130, 2)]:
                put(file["exchange/data"], 0, counts[:views])
                poll_until(job, views)
                job.update(time_point=volumes - 1)
                plane = job.plane("axial", 0)
                assert job.summary["volumes"] == volumes
            flags = FLAGS | {"angles": "180:360", "center": job.summary["center"]}
    assert flags["center"] == pytest.approx(AXIS, abs=0.1)
    expected = tomolith.reconstruct(counts[VIEWS : 2 * VIEWS], **flags).volume[0]
    np.testing.assert_allclose(plane, expected, atol=1e-4)
