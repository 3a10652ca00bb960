"""The includes and calls among the files of src/ have no cycle, and go one way between folders."""

import graphlib
import json
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "src"

# From the lowest layer up. A folder may include itself and lower layers, but not its neighbors.
# The algorithms call kernels only through the table in core/backend.h, while a kernel includes the
# header that defines its operation, so the back ends come after the algorithms here.
LAYERS = [
    {"core"},
    {"ops"},
    {"ct", "oct", "probe"},
    {"cpu", "cuda", "verify", "io", "mpi"},
    {"report"},
    {"job"},
    {"viewer"},
    {"cli"},
]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer}


@pytest.fixture(scope="module")
def includes():
    """Pairs of a file and a project file that it includes, as paths from src/."""
    return [
        (path.relative_to(SOURCE), Path(name))
        for folder in LEVELS
        for path in sorted((SOURCE / folder).rglob("*"))
        if path.suffix in {".c", ".h", ".cu", ".cuh"}
        for name in re.findall(r'^\s*#\s*include\s+"(.+)"', path.read_text(), re.M)
    ]


def test_every_folder_is_listed():
    assert {folder.name for folder in SOURCE.iterdir() if folder.is_dir()} == LEVELS.keys()


def test_includes_are_paths_from_src(includes):
    """The other tests could not follow an include that is spelled in another way."""
    assert includes
    wrong = [
        f"{file}: {header}"
        for file, header in includes
        if ".." in header.parts or not (SOURCE / header).is_file()
    ]
    assert wrong == []


def test_folders_include_only_lower_layers(includes):
    wrong = [
        f"{file}: {header}"
        for file, header in includes
        if header.parts[0] != file.parts[0]
        and LEVELS.get(header.parts[0], len(LAYERS)) >= LEVELS[file.parts[0]]
    ]
    assert wrong == []


def test_threads_come_from_the_parallel_loops():
    """The threads of an OpenMP region would spin beside other programs. See core/parallel.h."""
    pragmas = [
        f"{path.relative_to(SOURCE)}: {word}"
        for path in SOURCE.rglob("*.[ch]")
        for word in re.findall(r"^#pragma omp (\w+)", path.read_text(), re.M)
    ]
    assert pragmas
    assert [pragma for pragma in pragmas if not pragma.endswith(": simd")] == []


def expect_no_cycle(pairs):
    """A source file and the header of the same name count as one unit."""
    graph = graphlib.TopologicalSorter()
    assert pairs
    for pair in pairs:
        unit, needed = (str(path.with_suffix("")) for path in pair)
        if unit != needed:
            graph.add(unit, needed)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        pytest.fail(" needs ".join(reversed(error.args[1])))


def test_includes_have_no_cycle(includes):
    expect_no_cycle(includes)


def test_calls_have_no_cycle(tomolith):
    """A header that serves several source files would hide a cycle among them."""
    commands = Path(tomolith.command()[0]).with_name("compile_commands.json")
    defined, used = {}, []
    for entry in json.loads(commands.read_text()):
        if (file := Path(entry["file"])).is_relative_to(SOURCE):
            made = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
            symbols = subprocess.check_output(["nm", "--extern-only", made], text=True)
            for kind, name in re.findall(r"(\w) (\S+)$", symbols, re.M):
                if kind == "U":
                    used.append((file, name))
                elif kind in "TDRB":
                    defined[name] = file
    expect_no_cycle([(file, defined[name]) for file, name in used if name in defined])
