#!/usr/bin/env python3
"""Times `ct --follow` from the last view of `lab` to its volume, and `ct --series` for each volume.

Each writer gives its views at up to --rate, to a follower that is already waiting. Every volume is
compared with that of plain `ct`. The folder should be a RAM disk with 20 GB free. Needs NumPy and
h5py.
"""

import argparse
import ctypes
import filecmp
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from formats import LAB, make_scan

HEAD_START_SECONDS, THREADS = 2.0, 6
SERIES = {
    "parallel": ("300,256,512", "--angles", 180),
    "cone": (
        "360,256,384",
        "--geometry cone --source-axis 500 --source-detector 1000 --pixel 2 --angles",
        360,
    ),
}


@dataclass
class Camera:
    folder: Path
    files: list[bytes]  # a TIFF for each view, which ends with its pixels
    shape: tuple[int, int, int]
    rate: float  # bytes a second

    def pixels(self, view: int) -> np.ndarray:
        count = self.shape[1] * self.shape[2]
        return np.frombuffer(self.files[view], np.uint16, offset=len(self.files[view]) - 2 * count)

    def play(self, put: Callable[[int], object], threads: int = 1) -> float:
        """Gives the time at which it began."""
        time.sleep(HEAD_START_SECONDS)
        started, each = time.perf_counter(), self.pixels(0).nbytes / self.rate

        def put_on_time(view: int) -> None:
            if (early := started + view * each - time.perf_counter()) > 0.002:
                time.sleep(early)
            put(view)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(put_on_time, range(len(self.files))))
        return started


def write_folder(camera: Camera, _: Any) -> float:
    (live := camera.folder / "live").mkdir()
    files = camera.files
    return camera.play(lambda view: (live / f"v{view:05}.tif").write_bytes(files[view]), THREADS)


def write_swmr(camera: Camera, _: Any) -> float:
    with h5py.File(camera.folder / "live.h5", "w", libver="v110") as file:
        chunk = (1, *camera.shape[1:])
        data = file.create_dataset("exchange/data", camera.shape, np.uint16, chunks=chunk)
        file.swmr_mode = True

        def put(view: int) -> None:
            data.id.write_direct_chunk((view, 0, 0), camera.pixels(view))
            data.flush()

        return camera.play(put)


def write_pipe(camera: Camera, pipe: Any) -> float:
    return camera.play(lambda view: (pipe.write(camera.pixels(view)), pipe.flush()))


def lend_to_pipe(camera: Camera, pipe: Any) -> float:
    """vmsplice() spares the writer's copy, as a camera's driver may."""
    vmsplice = ctypes.CDLL(None, use_errno=True).vmsplice

    def put(view: int) -> None:
        pixels = camera.pixels(view)
        rest = (ctypes.c_size_t * 2)(pixels.ctypes.data, pixels.nbytes)
        while rest[1]:
            if (given := vmsplice(pipe.fileno(), rest, ctypes.c_size_t(1), 0)) < 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
            rest[0], rest[1] = rest[0] + given, rest[1] - given

    return camera.play(put)


WRITERS = {"folder": write_folder, "swmr": write_swmr, "pipe": write_pipe, "vmsplice": lend_to_pipe}


def stages_of(summary: dict[str, Any]) -> str:
    stages = ", ".join(f"{name} {value:.2f}" for name, value in summary["seconds"].items())
    return f"{summary['device-name']} ({stages})"


def time_writer(line: list[str], camera: Camera, row: str) -> str:
    raw = f"- --type u16 --shape {','.join(map(str, camera.shape))}"
    source = {"folder": f"live --expect {camera.shape[0]}", "swmr": "live.h5"}.get(row, raw)
    line, output = (
        [*line, *source.split(), "--follow", "-o", "live.npy"],
        camera.folder / "live.npy",
    )
    streams: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(line, cwd=camera.folder, **streams) as process:
        started = WRITERS[row](camera, process.stdin)
        ended = time.perf_counter()
        while not output.exists() and process.poll() is None:
            time.sleep(0.002)
        seconds = time.perf_counter() - ended
        summary = json.loads(process.communicate()[0])
    is_same = filecmp.cmp(output, camera.folder / "plain.npy", shallow=False)
    for path in camera.folder.glob("live*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    rate = 2e-9 * np.prod(camera.shape) / (ended - started)
    return f"{row:9}{rate:5.1f} GB/s, then {seconds:.2f} s; same {is_same}; {stages_of(summary)}"


def time_series(run: Callable[[str], Any], folder: Path, row: str, volumes: int) -> str:
    shape, flags, turn = SERIES[row]
    run(f"simulate ct -o turn.npy --shape {shape} {flags} 0:{turn} --flats 20000 --noise")
    one = np.load(folder / "turn.npy")
    np.save(folder / "turns.npy", np.tile(one, (volumes, 1, 1)))
    line = f"ct turns.npy {flags} 0:{turn * volumes} --series {len(one)} --flats 20000"
    run(f"{line} --time-point 1 -o one.npy")
    summary = run(f"{line} -o all.npy")
    is_same = np.array_equal(np.load(folder / "all.npy", "r")[1], np.load(folder / "one.npy"))
    each = summary["seconds"]["total"] / volumes
    return f"{row:9}{1e3 * each:5.0f} ms a volume; same {is_same}; {stages_of(summary)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default, rows = Path(__file__).resolve().parent.parent / "build/tomolith", [*WRITERS, *SERIES]
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"), help="for the files")
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows, help="to time")
    parser.add_argument("--rate", type=float, default=10, help="of the writers, in GB/s")
    parser.add_argument("--volumes", type=int, default=20, help="of a series")
    parser.add_argument("--shrink", type=int, default=1, help="divides the extents of lab")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)

        def run(words: str) -> Any:
            line = [program, *words.split(), "--json", "-q", "--force"]
            return json.loads(subprocess.check_output(line, cwd=folder))

        ct = f"ct {LAB} --flats 20000"
        if writers := [row for row in arguments.rows if row in WRITERS]:
            make_scan(program, folder, "lab/", arguments.shrink)
            summary = run(f"{ct} lab/ -o plain.npy")
            print(f"plain ct: {stages_of(summary)}", flush=True)
            files = [path.read_bytes() for path in sorted((folder / "lab").iterdir())]
            camera = Camera(folder, files, tuple(summary["shape"]), 1e9 * arguments.rate)
        for row in writers:
            print(time_writer([str(program), *ct.split(), "--json", "-q"], camera, row), flush=True)
        for row in arguments.rows:
            if row in SERIES:
                print(time_series(run, folder, row, arguments.volumes), flush=True)


if __name__ == "__main__":
    main()
