#!/usr/bin/env python3
"""Times `tomolith ct` from a folder of DICOM-CT-PD views to a DICOM series, start to end.

The scan is a clinical one: 736 x 64 pixels, ten turns at a pitch of 1, and a focal spot that flies
along z, which makes 23,040 files. The folder should be a RAM disk with 3 GB free for each ten
turns.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

VIEWS_A_TURN, SLICES_A_TURN = 2304, 40
SCANNER = (
    "--geometry cone --detector curved --source-axis 595 --source-detector 1085.6 --helix 34.56 "
    "--pixel 1.2858,1.0947 --center 366.375 --spot-shifts 0,0,0/0,-5.45,0.66 --phantom balls"
)


def run(line: list[str], folder: Path) -> tuple[float, float, str]:
    """The seconds, the most resident GB, and the output."""
    started = time.perf_counter()
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(line)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1e6, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"), help="for the files")
    parser.add_argument("--turns", type=int, nargs="+", default=[10], help="of each scan")
    parser.add_argument("--runs", type=int, default=3, help="of a scan; the first may tune kernels")
    arguments, flags = parser.parse_known_args()
    program = str(arguments.program.resolve())
    for turns in arguments.turns:
        views, slices = turns * VIEWS_A_TURN, turns * SLICES_A_TURN
        scan = f"simulate ct -o views.dcm --shape {views},64,736 --angles 0:{360 * turns} -q"
        volume = f"ct views.dcm -o volume.dcm --size 512 --voxel 0.8 --slice-count {slices}"
        with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
            folder = Path(name)
            seconds = run([program, *scan.split(), *SCANNER.split()], folder)[0]
            print(f"made {views} views in {seconds:.1f} s", flush=True)
            for _ in range(arguments.runs):
                seconds, peak, output = run(
                    [program, *volume.split(), "--json", "-q", *flags], folder
                )
                summary, images = json.loads(output), len(list((folder / "volume.dcm").iterdir()))
                shutil.rmtree(folder / "volume.dcm")
                stages = ", ".join(f"{key} {it:.2f}" for key, it in summary["seconds"].items())
                print(
                    f"{views} views to {images} images: {seconds:.2f} s, {peak:.2f} GB, "
                    f"{summary['method']} on {summary['device-name']} ({stages})",
                    flush=True,
                )


if __name__ == "__main__":
    main()
