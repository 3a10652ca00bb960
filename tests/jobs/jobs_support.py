"""Reading any output, and stopping a job at a known point."""

import json
import os
import signal
import time

import h5py
import nibabel
import numpy as np
import tifffile
import zarr
from PIL import Image

FORMATS = ["out.npy", "out.tif", "out.h5", "out.nii", "out.zarr", "out/", "out.png"]


def load(path):
    """The arrays of an output: one, or the levels of a pyramid."""
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return [file["exchange/data"][()]]
    if path.suffix == ".zarr":
        group = zarr.open_group(path, mode="r")
        return [group[name][...] for name in sorted(group.array_keys())]
    read = {
        ".npy": np.load,
        ".tif": tifffile.imread,
        ".nii": lambda name: np.array(nibabel.load(name).dataobj).T,
        ".png": lambda name: np.asarray(Image.open(name)),
        "": lambda name: np.stack([tifffile.imread(page) for page in sorted(name.iterdir())]),
    }[path.suffix]
    return [read(path)]


def assert_same(path, other):
    for array, expected in zip(load(path), load(other), strict=True):
        assert np.ptp(expected) > 0
        np.testing.assert_array_equal(array, expected)


def leftovers(folder):
    return sorted(path.name for path in folder.glob(".*"))


def workshop(folder, output):
    return folder / f".{output.rstrip('/')}.part"


def checked_line(value):
    """As docs/clusters.md describes it."""
    text, checksum = json.dumps(value), 0xCBF29CE484222325
    for byte in text.encode():
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return f"{checksum:016x} {text}\n"


def recorded(shop):
    """The frames that the journals name so far."""
    try:
        lines = [line for path in shop.glob("done-*") for line in path.read_text().split("\n")[:-1]]
    except FileNotFoundError:
        return 0
    return sum(json.loads(line[17:]).get("count", 0) for line in lines)


def pause_after(process, shop, frames):
    """Lets the job run in short steps, and leaves it stopped once it has recorded so many frames.
    False if it ends first."""
    while True:
        process.send_signal(signal.SIGSTOP)
        if process.returncode is not None:
            return False
        event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if event.si_code != os.CLD_STOPPED:
            return False
        if shop.exists() and recorded(shop) >= frames:
            return True
        process.send_signal(signal.SIGCONT)
        time.sleep(0.0005)


def interrupt(tomolith, line, shop, frames=1, number=signal.SIGKILL):
    """Gives what the job said before the signal ended it, with some frames still to do."""
    with tomolith.start(line) as process:
        assert pause_after(process, shop, frames), process.stderr.read()
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        errors = process.communicate()[1]
    assert process.returncode == -number, errors
    return errors
