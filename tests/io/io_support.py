"""Calling the readers and writers through io_driver."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
DRIVER = Path(os.environ.get("TOMOLITH_BUILD", REPOSITORY / "build")) / "tests/io/io_driver"
DATA = Path(os.environ.get("TOMOLITH_DATA", REPOSITORY.parent / "shared/data"))


class Refused(Exception):
    """The layer's message for a failure."""


def call(job, path, *, before=None, piped=None, **request):
    """The driver's reply. The libraries must print nothing, and a message must be one line."""
    command = [DRIVER, job, path, json.dumps(request)]
    done = subprocess.run(
        command, input=piped, capture_output=True, timeout=300, preexec_fn=before, check=False
    )
    assert done.stderr == b""
    reply = json.loads(done.stdout)
    assert done.returncode == ("error" in reply)
    if "error" in reply:
        assert "\n" not in reply["error"]
        raise Refused(reply["error"])
    return reply


def numpy_type(name):
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def spectra(path, **hints):
    """The reply, with every line as "data" and the warnings joined."""
    with tempfile.NamedTemporaryFile() as pixels:
        reply = call("spectra", path, pixels=pixels.name, **hints)
        dtype = numpy_type(reply["type"])
        shape = [*reply["shape"][:2], reply["line_bytes"] // dtype.itemsize]
        reply["data"] = np.fromfile(pixels.name, dtype).reshape(shape[-reply["ndim"] :])
    reply["warnings"] = " | ".join(reply["warnings"])
    return reply


def read(path, **request):
    """The reply, with each stack replaced by its pixels and the notes joined."""
    with tempfile.TemporaryDirectory() as folder:
        reply = call("read", path, pixels=folder, **request)
        for role in ("data", "flats", "darks"):
            if stack := reply.setdefault(role, None):
                shape = stack["shape"]
                for axis, key in enumerate(("frames", "rows")):
                    if role == "data" and key in request:
                        shape[axis] = request[key][1]
                dtype = numpy_type(stack["type"])
                reply[role] = np.fromfile(Path(folder, role), dtype).reshape(
                    shape[-stack["ndim"] :]
                )
    reply["notes"] = " | ".join(reply["notes"])
    return reply


def write(path, array, **request):
    request.setdefault("shape", array.shape)
    kind = f"{array.dtype.kind}{8 * array.itemsize}"
    if kind == "c64":
        kind, request["complex"] = "f32", True
    with tempfile.NamedTemporaryFile() as pixels:
        array.tofile(pixels.name)
        call("write", path, pixels=pixels.name, type=kind, **request)


def noise(shape, dtype="u2"):
    """Values that fill every byte of the type."""
    random, dtype = np.random.default_rng(1), np.dtype(dtype)
    if dtype.kind in "iu":
        return np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(
            shape
        )
    values = random.normal(size=shape)
    return values > 0 if dtype.kind == "b" else values.astype(dtype)


def check_reads(path, expected, **request):
    """All of the array and a range of it come back exactly. Returns the reply for all of it."""
    whole = read(path, **request)
    np.testing.assert_array_equal(whole["data"], expected)
    assert whole["data"].shape == expected.shape
    rows = expected.shape[-2]
    first, count = rows // 3, max(1, rows // 2)
    part = expected[..., first : first + count, :]
    if expected.ndim == 3:
        part = part[1::2]
        request["frames"] = [1, len(part), 2]
    np.testing.assert_array_equal(read(path, rows=[first, count, 1], **request)["data"], part)
    return whole


def refusal(path, job=read, **request):
    """The message with which a file is refused; it must name the file."""
    with pytest.raises(Refused) as caught:
        job(path, **request)
    assert Path(path).name in str(caught.value)
    return str(caught.value)


def truncate(path, fraction=0.6):
    os.truncate(path, int(path.stat().st_size * fraction))
    return path


def saved(folder, text):
    path = folder / "saved.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def measured_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not under TOMOLITH_DATA")
    return DATA / name


def real_scan(name):
    return measured_file(f"ct/{name}")
