"""Reading any output, and stopping a job at a known point."""

import fcntl
import json
import os
import signal
from contextlib import contextmanager

import h5py
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
import tifffile
import zarr
from PIL import Image

FORMATS = ["out.npy", "out.tif", "out.h5", "out.nii", "out.zarr", "out/"]
FORMATS += ["out.nii.gz", "out.mha", "out.mhd", "out.dcm", "out.png"]


def load(path):
    """The arrays of an output: one, or the levels of a pyramid."""
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return [file["exchange/data"][()]]
    if path.suffix == ".zarr":
        group = zarr.open_group(path, mode="r")
        return [group[name][...] for name in sorted(group.array_keys())]
    if path.suffix == ".dcm":
        images = [pydicom.dcmread(name) for name in sorted(path.iterdir())]
        assert (
            len({(it.SeriesInstanceUID, it.StudyInstanceUID, it.SeriesTime) for it in images}) == 1
        )
        assert len({it.SOPInstanceUID for it in images}) == len(images)
        return [np.stack([it.pixel_array * it.RescaleSlope + it.RescaleIntercept for it in images])]
    if path.suffix in (".gz", ".mha", ".mhd"):
        return [SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))]
    read = {
        ".npy": np.load,
        ".tif": tifffile.imread,
        ".nii": lambda name: np.asarray(nibabel.load(name).dataobj).T,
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


def partial_folder(folder, output):
    return folder / f".{output.rstrip('/')}.part"


def checked_line(value):
    """As docs/formats.md describes it."""
    text, checksum = json.dumps(value), 0xCBF29CE484222325
    for byte in text.encode():
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return f"{checksum:016x} {text}\n"


def recorded(store):
    """The frames that the journals name so far."""
    lines = [line for path in store.glob("done-*") for line in path.read_text().split("\n")[:-1]]
    return sum(json.loads(line[17:]).get("count", 0) for line in lines)


@contextmanager
def paused(program, line, store, frames):
    """Gives a job that is stopped at the write which records so many frames, and lets it go on
    afterwards. The kernel stops it at each write to its folder, so no timing is involved."""
    store.mkdir(exist_ok=True)
    watch = os.open(store, os.O_RDONLY)
    fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGSTOP)
    try:
        fcntl.fcntl(watch, fcntl.F_NOTIFY, fcntl.DN_MODIFY | fcntl.DN_MULTISHOT)
    except OSError:
        pytest.skip("this kernel has no F_NOTIFY")
    program.before = lambda: fcntl.fcntl(watch, fcntl.F_SETOWN, os.getpid())
    with program.start(line) as process:
        program.before = None
        try:
            while True:
                event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                assert event.si_code == os.CLD_STOPPED, process.stderr.read()
                if recorded(store) >= frames:
                    break
                process.send_signal(signal.SIGCONT)
            fcntl.fcntl(watch, fcntl.F_NOTIFY, 0)
            yield process
        finally:
            os.close(watch)
            process.send_signal(signal.SIGCONT)
            process.errors = process.communicate()[1]
