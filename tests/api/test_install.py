"""The installed library, as other projects find and use it."""

import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOMOLITH_BUILD", REPOSITORY / "build"))
EXAMPLES = REPOSITORY / "examples"


def run(*command, **environment):
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libtomolith.so"))


@pytest.mark.parametrize("compiler", [("cc", "-std=c11"), ("c++", "-x", "c++")], ids=["c", "c++"])
def test_example_builds_through_pkg_config(library, tmp_path, compiler):
    flags = run(
        "pkg-config", "--cflags", "--libs", "tomolith", PKG_CONFIG_PATH=library.parent / "pkgconfig"
    )
    run(*compiler, EXAMPLES / "reconstruct.c", *flags.split(), "-o", tmp_path / "example")
    assert run(tmp_path / "example", LD_LIBRARY_PATH=library.parent).startswith("0.0200 per mm")


def test_example_builds_through_find_package(prefix, tmp_path):
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "reconstruct").startswith("0.0200 per mm")
    # A fringe of 500 counts under a Hann window is 102.1 dB; white moves from 120 to 110 dB.
    assert run(tmp_path / "oct_stream").splitlines() == [
        f"B-scan {i}: mirror at bin {100 + i}, gray {217 if i <= 10 else 237}" for i in range(20)
    ]


def test_installed_command_finds_its_library(prefix):
    assert str(prefix) in run("ldd", prefix / "bin/tomolith")
    assert run(prefix / "bin/tomolith", "--version").startswith("tomolith 0.")


def test_library_exports_its_own_names_and_links_no_file_format(library):
    names = [line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()]
    assert "tl_fbp_run" in names
    assert [name for name in names if not name.startswith("tl_")] == []
    linked = run("ldd", library)
    assert [name for name in ("hdf5", "tiff", "png", "jansson", "cuda") if name in linked] == []
