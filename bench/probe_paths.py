"""Confirms with Nsight Compute that each of the probe's kernels takes the path in its name.

    python bench/probe_paths.py build/tomolith probe

The first launch of every kernel is profiled. Exit status 1 means that some counter disagrees.
"""

import csv
import re
import subprocess
import sys
import tempfile
from pathlib import Path

COUNTERS = {
    "global": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "L1 hit": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
    "texture": "l1tex__t_requests_pipe_tex_mem_texture.sum",
    "surface": "l1tex__t_requests_pipe_tex_mem_surface_op_st.sum",
    "shared": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "local": "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum",
    "constant": "idc__requests.sum",
}

# A pattern in a kernel's name, the counters that must then move, and those that must not. A list's
# indices, and the copy into shared memory, are global reads whatever the path. Of the walks, only
# the 32-bit ones begin with a working set that can hit in L1.
RULES = [
    (r"<(Global|Readonly)<", ["global"], ["texture"]),
    (r"_walk<(Global|Readonly)<unsigned int>", ["L1 hit"], ["shared"]),
    (r"_(walk|chase)<Bypass<", ["global"], ["L1 hit", "texture"]),
    (r"Texture<|Array[23]D<|_texture", ["texture"], []),
    (r"^(?!.*(listed|halo|mixed)).*(Texture<|Array[23]D<|_texture)", [], ["global"]),
    (r"mixed_walk", ["global", "texture"], []),
    (r"Shared<|_stage|_shared_halo", ["shared"], []),
    (r"Shared<", [], ["texture"]),
    (r"Constant<", ["constant"], ["texture", "shared"]),
    (r"^(?!.*listed).*Constant<", [], ["global"]),
    (r"_surface", ["surface"], []),
    (r"_local_fft|_crowded<64>", ["local"], []),
    (r"_crowded<255>", ["global"], ["local"]),
    (r"_arithmetic", [], ["global", "texture", "shared"]),
]


def profile(command: list[str]) -> dict[str, dict[str, float]]:
    """The counters of each of the probe's kernels, by its name."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "counters.csv"
        options = "--clock-control none --kernel-name-base demangled --csv --page raw"
        selection = ["--kernel-id", "::regex:probe_:1", "--metrics", ",".join(COUNTERS.values())]
        subprocess.run(
            ["ncu", *options.split(), *selection, "--log-file", str(log), *command],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        lines = [line for line in log.read_text().splitlines() if line.startswith('"')]
    return {
        re.sub(r"void |<unnamed>::|\(int\)|\(tl_probe_task.*", "", row["Kernel Name"]): {
            name: float(row[metric].replace(",", "")) for name, metric in COUNTERS.items()
        }
        for row in csv.DictReader(lines)
        if row["Kernel Name"]
    }


def faults(kernel: str, counts: dict[str, float]) -> list[str] | None:
    """What contradicts the kernel's name; None if that names no path."""
    rules = [rule for rule in RULES if re.search(rule[0], kernel)]
    missing = [f"no {name}" for _, used, _ in rules for name in used if not counts[name]]
    stray = [f"stray {name}" for _, _, unused in rules for name in unused if counts[name]]
    return missing + stray if rules else None


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    confirmed = wrong = 0
    print(f"{'':64}", *(f"{name:>10}" for name in COUNTERS))
    for kernel, counts in profile(sys.argv[1:]).items():
        found = faults(kernel, counts)
        confirmed += found == []
        wrong += bool(found)
        print(f"{kernel:64}", *(f"{count:10.0f}" for count in counts.values()), *(found or []))
    print(f"{confirmed} kernels take the path that they name, and {wrong} do not")
    return 1 if wrong or not confirmed else 0


if __name__ == "__main__":
    sys.exit(main())
