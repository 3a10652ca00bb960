#!/usr/bin/env python3
"""Times `tomolith view`: from its start to the first picture, and a picture after the axis moved.

The scans are a beamline's, of 1,800 x 2,048 x 2,048, and the laboratory cone beam. The folder
should be a RAM disk with 16 GB free. Needs NumPy and h5py.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from beamline import write_scan

SIDE = 1024
LAB = "--geometry cone --shape 1571,1000,1000 --source-axis 80 --source-detector 800 --pixel 0.4"


class Viewer:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.folder, self.connection = parts.path, http.client.HTTPConnection(parts.netloc)

    def setup(self) -> Any:
        self.connection.request("GET", self.folder + "setup")
        return json.load(self.connection.getresponse())

    def picture(self, **request: Any) -> tuple[Any, float, float]:
        """Its facts, and the milliseconds until it was encoded and until all of it had come."""
        started = time.perf_counter()
        self.connection.request("POST", self.folder + "picture", json.dumps(request))
        reply = self.connection.getresponse()
        encoded = time.perf_counter()
        body = reply.read()
        received = time.perf_counter()
        if reply.status != 200:
            raise SystemExit(f"the viewer answered {reply.status}: {body.decode()}")
        facts = json.loads(body[-4 - int.from_bytes(body[-4:], "little") : -4])
        return facts, 1e3 * (encoded - started), 1e3 * (received - started)


def time_moves(viewer: Viewer, center: float, moves: int, **request: Any) -> Any:
    """The first picture of a kind may have to read the scan, so it is reported apart."""
    first, *rest = (
        viewer.picture(changes={"center": f"{center + (move + 1) / 10:.2f}"}, **request)
        for move in range(1 + moves)
    )
    facts, encoded, received = zip(*rest, strict=True)
    print(
        f"  {request['plane']:9}{facts[0]['count'][0]:5} x{facts[0]['count'][1]:5} "
        f"at bin {facts[0]['bin'][0]}: encoded in {statistics.median(encoded):6.1f} ms "
        f"(worst {max(encoded):.1f}), received in {statistics.median(received):6.1f} ms; "
        f"the first took {first[1]:.0f} ms",
        flush=True,
    )
    return facts[0]


def time_scan(program: Path, scan: Path, moves: int, flags: list[str]) -> None:
    started, screen = time.perf_counter(), [SIDE, SIDE]
    line = [str(program), "view", str(scan), *flags]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not process.stdout or not (address := process.stdout.readline().strip()):
                raise SystemExit("the viewer did not start")
            listening, viewer = time.perf_counter() - started, Viewer(address)
            center = float(viewer.setup()["flags"]["center"])
            summary = viewer.picture(plane="axial", screen=screen)[0]["summary"]
            print(
                f"{scan.name} on {summary['device-name']}: the address after {listening:.2f} s, "
                f"the first picture after {time.perf_counter() - started:.2f} s"
            )
            for plane in ("axial", "coronal", "sagittal"):
                whole = time_moves(viewer, center, moves, plane=plane, screen=screen)
                if whole["bin"][0] > 1:
                    top, left = ((side - SIDE) // 2 for side in whole["shape"][1:])
                    box = [top, left, top + SIDE, left + SIDE]
                    time_moves(viewer, center, moves, plane=plane, box=box)
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the viewer.")
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"), help="for the scans")
    parser.add_argument("--moves", type=int, default=20, help="of the axis, for each median")
    parser.add_argument("--scans", nargs="+", default=["beamline", "lab"], help="those, or files")
    arguments, flags = parser.parse_known_args()
    for name in arguments.scans:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            scan = Path(folder, f"{name}.h5") if name in ("beamline", "lab") else Path(name)
            if name == "beamline":
                write_scan(scan, 1800, 2048, 2048)
            elif name == "lab":
                simulate = [str(arguments.program), "simulate", "ct", "-q", "-o", str(scan)]
                subprocess.run([*simulate, *LAB.split(), "--flats", "40000"], check=True)
            time_scan(arguments.program, scan, arguments.moves, flags)


if __name__ == "__main__":
    main()
