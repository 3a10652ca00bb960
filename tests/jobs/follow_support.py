"""A scan, and programs' ways of writing it view by view."""

import json
import time
from contextlib import contextmanager

import h5py
import numpy as np
import tifffile

VIEWS, ROWS, COLUMNS, AXIS = 60, 3, 48, 25.25
DEGREES = np.arange(VIEWS) * 180 / VIEWS
DARK = 100


def integrals_of(degrees, growth=0):
    """Of three discs, [view][row][column]. `growth` adds to the radius of the first."""
    angle, column = np.radians(degrees)[:, None], np.arange(COLUMNS) - AXIS
    total = 0
    for x, y, radius, mu in [(4, 3, 5 + growth, 0.04), (-7, 5, 3, 0.06), (-2, -9, 2.5, 0.08)]:
        miss = x * np.cos(angle) + y * np.sin(angle) - column
        total = total + 2 * mu * np.sqrt(np.maximum(radius**2 - miss**2, 0))
    return total[:, None, :] * np.linspace(1, 1.2, ROWS)[:, None]


def counts_of(integrals, seed=1):
    beam = 20000 * (1 + 0.1 * np.cos(np.arange(COLUMNS) / 9))
    return (DARK + np.random.default_rng(seed).poisson(beam * np.exp(-integrals))).astype(np.uint16)


COUNTS = counts_of(integrals_of(DEGREES))
FLATS = counts_of(np.zeros((4, ROWS, COLUMNS)), seed=2)


def write_tiffs(folder, prefix, frames, numbers):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        tifffile.imwrite(folder / f"{prefix}_{number:04}.tif", frames[number])


def start_dxchange(path, room=0, theta=DEGREES, flats=FLATS, **options):
    """An open file with no views yet, whose array grows unless it has `room`."""
    file = h5py.File(path, "w", **options)
    limits = {} if room else {"maxshape": (None, ROWS, COLUMNS)}
    shape = (room, ROWS, COLUMNS)
    file.create_dataset("exchange/data", shape, np.uint16, chunks=(1, ROWS, COLUMNS), **limits)
    file.create_dataset("exchange/data_white", data=flats, maxshape=(None, ROWS, COLUMNS))
    file.create_dataset("exchange/theta", data=theta, maxshape=(None,)).attrs["units"] = "degrees"
    return file


def put(dataset, first, values):
    end = first + len(values)
    if end > len(dataset):
        dataset.resize(end, axis=0)
    dataset[first:end] = values
    dataset.flush()


@contextmanager
def following(program, source, stdin=None, **flags):
    """A `ct --follow` that runs meanwhile. Afterwards it has ended, with `errors` and `summary`."""
    flags = {"output": "live.npy", "device": "cpu", "json": True} | flags
    with program.start(program.command("ct", source, follow=True, **flags), stdin=stdin) as process:
        try:
            yield process
            out, process.errors = process.communicate(timeout=25)
            process.summary = json.loads(out or "null")
        finally:
            process.kill()


def poll_until(job, views, is_complete=False):
    for _ in range(2000):
        arrival = job.poll()
        if (arrival.views, arrival.is_complete) == (views, is_complete):
            return arrival
        time.sleep(0.01)
    raise AssertionError(arrival)


def assert_like_ct(program, source, **flags):
    program.run("ct", source, output="ct.npy", force=True, **flags | {"device": "cpu"})
    expected = np.load(program.folder / "ct.npy")
    assert np.ptp(expected) > 0.02
    np.testing.assert_array_equal(np.load(program.folder / "live.npy"), expected)
