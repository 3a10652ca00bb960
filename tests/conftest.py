"""Running the program, choosing its device, and finding the measured data."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("TOMOLITH_BUILD", REPOSITORY / "build")).resolve() / "tomolith"
DATA = Path(os.environ.get("TOMOLITH_DATA", REPOSITORY.parent / "shared/data")).resolve()
PATIENCE_SECONDS = 600

sys.path.insert(0, str(PROGRAM.parent / "python"))
# Python cannot load a library that was built with sanitizers.
if os.environ.get("TOMOLITH_SANITIZED"):
    collect_ignore = [
        path
        for path in REPOSITORY.glob("tests/*/test_*.py")
        if "\nimport tomolith" in path.read_text()
    ]

# A child's peak includes that of the process it was forked from, so a small one starts it.
PRINT_PEAK_KIB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Program:
    """`tomolith`, run in a folder of its own. Keyword arguments are flags: `source_axis=250` is
    `--source-axis=250`, True is a switch, and None leaves the flag out."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        self.before = None  # called in the child, to set its limits

    def command(self, *words, **flags):
        line = [str(word) for word in (PROGRAM, *words)]
        for name, value in flags.items():
            if value is not None:
                line.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
        return line

    def start(self, line, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(
            line,
            cwd=self.folder,
            env=self.environment,
            preexec_fn=self.before,
            text=True,
            **streams,
        )

    def finish(self, line):
        with self.start(line) as process:
            try:
                out, errors = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.kill()
        return subprocess.CompletedProcess(line, process.returncode, out, errors)

    def run(self, *words, status=0, **flags):
        done = self.finish(self.command(*words, **flags))
        assert done.returncode == status, done.stderr
        return done

    def summary(self, *words, **flags):
        return json.loads(self.run(*words, json=True, **flags).stdout)

    def refuses(self, *words, status, saying, **flags):
        """Expects one line with every phrase of `saying`, and no file made, changed or removed."""
        before = self.files()
        done = self.run(*words, status=status, **flags)
        assert done.stdout == ""
        assert done.stderr.startswith("tomolith: ")
        assert done.stderr.count("\n") == 1, done.stderr
        for phrase in saying:
            assert phrase in done.stderr
        assert self.files() == before

    def peak_bytes(self, *words, **flags):
        """The most resident memory of a run that succeeds."""
        self.skip_if_sanitized()
        done = self.finish([sys.executable, "-Sc", PRINT_PEAK_KIB, *self.command(*words, **flags)])
        assert done.returncode == 0, done.stderr
        return 1024 * int(done.stdout)

    def skip_if_sanitized(self):
        if "TOMOLITH_SANITIZED" in os.environ:
            pytest.skip("a sanitizer's own memory would count")

    def files(self):
        facts = {path.name: path.stat() for path in self.folder.iterdir() if path.is_file()}
        return {name: (it.st_ino, it.st_size, it.st_mtime_ns) for name, it in facts.items()}


@pytest.fixture
def tomolith(tmp_path):
    return Program(tmp_path)


@pytest.fixture(scope="session")
def lasting_tomolith(tmp_path_factory):
    """For fixtures that outlive a test."""
    return Program(tmp_path_factory.mktemp("lasting"))


@pytest.fixture(scope="session")
def why_no_gpu(lasting_tomolith):
    """None if the program chooses a GPU by itself."""
    lasting_tomolith.run("simulate", "ct", shape="8,8", output="probe.npy")
    summary = lasting_tomolith.summary("ct", "probe.npy", method="sirt", output="probed.npy")
    if summary["device"] != "cpu":
        return None
    return next(note for note in summary["notes"] if "CPU" in note)


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and (reason := request.getfixturevalue("why_no_gpu")):
        pytest.skip(reason)
    return request.param


@pytest.fixture(scope="session")
def measured():
    """Gives the folder of a data set, such as "ct/cylinder-fan", or skips the test."""

    def find(name):
        if not (DATA / name).is_dir():
            pytest.skip(f"the data set {name} is not under TOMOLITH_DATA")
        return DATA / name

    return find


def pytest_make_parametrize_id(val):
    """Flags name their test case."""
    if isinstance(val, dict):
        named = (f"{name}={getattr(value, '__name__', value)}" for name, value in val.items())
        return ",".join(named) or "defaults"
    return None
