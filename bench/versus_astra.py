#!/usr/bin/env python3
"""Runs `tomolith bench` and ASTRA on the same workloads, and prints the ratios.

Needs the PyPI packages astra-toolbox and, for the GPU rows, CuPy.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import astra
import astra_peer

Timing = dict[str, Any]
ROW = "{:<13} {:<6} {:<12} {:<22} {:>9} {:>9} {:>7} {:>7}  {}"


def time_tomolith(program: Path, workload: str, *flags: str) -> dict[str, Any]:
    command = [str(program), "bench", workload, "--json", "--quiet", *flags]
    summary: dict[str, Any] = json.loads(subprocess.check_output(command))
    return summary


def planner_note(timings: list[Timing]) -> str:
    """How long the planner's choices take, against the best pinned kernel."""
    seconds: dict[str, float] = {}
    for timing in timings:
        if timing["stage"] == "backproject":
            origin, taken = str(timing["kernel-origin"]), float(timing["seconds"])
            seconds[origin] = min(seconds.get(origin, taken), taken)
    return ", ".join(
        f"{origin} {seconds[origin] / seconds['pinned'] - 1:+.1%}"
        for origin in seconds
        if origin != "pinned"
    )


def print_rows(summary: dict[str, Any], peer_gups: float, every_kernel: bool) -> None:
    timings: list[Timing] = summary["timings"]
    last_of_stage = {timing["stage"]: timing for timing in timings}
    for timing in timings if every_kernel else last_of_stage.values():
        is_compared = timing["stage"] == (
            "fbp" if timing["workload"] == "fourier" else "backproject"
        )
        is_choice = timing is last_of_stage["backproject"]
        cells = (
            timing["workload"],
            summary["precision"],
            timing["stage"],
            timing["kernel"],
            f"{1e3 * timing['seconds']:.2f}",
            f"{timing['rate']:.5g}",
            f"{peer_gups:.3g}" if is_compared else "",
            f"{timing['rate'] / peer_gups:.1f}x" if is_compared else "",
            planner_note(timings) if is_choice else "",
        )
        print(ROW.format(*cells), flush=True)


def print_heading(title: str) -> None:
    print(f"\n{title}; ASTRA {astra.__version__}")
    names = ("workload", "class", "stage", "kernel", "ms", "GUPS", "ASTRA", "ratio")
    print(ROW.format(*names, "planner against the best pinned kernel"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "build" / "tomolith"
    parser.add_argument("--program", type=Path, default=default, help="the tomolith to time")
    parser.add_argument("--only", choices=("cpu", "cuda"), help="one device")
    parser.add_argument("--every-kernel", action="store_true", help="show pinned kernels too")
    arguments = parser.parse_args()

    if arguments.only == "cuda" or (arguments.only is None and astra.use_cuda()):
        for index, workload in enumerate(astra_peer.SHAPES):
            peer_gups = astra_peer.on_gpu(workload)
            for precision in ("fast", "exact"):
                flags = ["--device", "cuda", "--precision", precision]
                summary = time_tomolith(arguments.program, workload, *flags)
                if index == 0 and precision == "fast":
                    print_heading(summary["device-name"])
                print_rows(summary, peer_gups, arguments.every_kernel)
    if arguments.only != "cuda":
        peer_gups = astra_peer.on_cpu()
        for workload in ("fan", "fan-slice"):
            flags = ["--device", "cpu", "--threads", "1", "--precision", "exact"]
            summary = time_tomolith(arguments.program, workload, *flags)
            if workload == "fan":
                print_heading(f"One core of {summary['device-name']}")
            print_rows(summary, peer_gups, arguments.every_kernel)
        summary = time_tomolith(arguments.program, "fourier", "--device", "cpu", "--threads", "1")
        print_rows(summary, astra_peer.parallel_on_cpu(), arguments.every_kernel)


if __name__ == "__main__":
    main()
