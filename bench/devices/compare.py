#!/usr/bin/env python3
"""Times one of Weft's devices against another, on weft-bench-cpu's rows and on weft-hydro.

With --against-bin the second side is another build's, such as the last release's.
Each run is a process of its own, so that one device's idle threads cannot slow the other's and
each has its own peak of memory. The two take turns, and the median of the pairs' ratios counts.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

DECK = """*clover
state 1 density=0.2 energy=1.0 xvel=0.3 yvel=-0.2
state 2 density=1.0 energy=2.5 geometry=circle xmin=5.0 ymin=5.0 radius=2.0
x_cells={side} y_cells={side} xmax=10.0 ymax=10.0 initial_timestep=0.04 end_step={steps}
*endclover
"""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def run(command: list[str], device: str, folder: str) -> tuple[str, int]:
    """Returns what the command prints, and its peak of resident memory."""
    environment = os.environ | {"WEFT_DEVICE": device}
    if device != "openmp":  # the threads that fill the benchmark's arrays would go on spinning
        environment["OMP_WAIT_POLICY"] = "passive"
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed on {device}")
    return output, 1024 * usage.ru_maxrss


class Side(NamedTuple):
    programs: Path
    device: str


def time_row(options: list[str], name: str, folder: str, side: Side) -> Cost:
    bench = str(side.programs / "weft-bench-cpu")
    output, peak_bytes = run([bench, "--alone", *options, name], side.device, folder)
    words = output.split()
    return Cost(float(words[words.index(name) + 1]), peak_bytes)


def time_hydro(folder: str, side: Side) -> Cost:
    _, peak_bytes = run([str(side.programs / "weft-hydro")], side.device, folder)
    report = Path(folder, "clover.out").read_text()
    return Cost(float(re.findall(r"Wall clock\s+(\S+)", report)[-1]), peak_bytes)


def print_row(name: str, measure: Callable[[Side], Cost], sides: list[Side], runs: int) -> None:
    pairs = [(measure(sides[0]), measure(sides[1])) for _ in range(runs)]
    ours, theirs = (1e6 * statistics.median(p[side].seconds for p in pairs) for side in (0, 1))
    time = statistics.median(a.seconds / b.seconds for a, b in pairs)
    memory = statistics.median(a.peak_bytes / b.peak_bytes for a, b in pairs)
    print(f"{name:20} {ours:14.2f} {theirs:14.2f} {time:8.2f}x {memory:8.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("against")
    parser.add_argument("rows", nargs="*", default=["*"], help="patterns; hydro is a row")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--against-bin", type=Path, help="the second side's, if it differs")
    parser.add_argument("--runs", type=int, default=3, help="pairs of runs for each row")
    parser.add_argument("--samples", type=int, default=5, help="within one run")
    parser.add_argument("--side", type=int, default=960, help="of weft-hydro's mesh")
    parser.add_argument("--steps", type=int, default=20, help="of weft-hydro")
    given = parser.parse_intermixed_args()
    other = Side((given.against_bin or given.bin).resolve(), given.against)
    sides = [Side(given.bin.resolve(), given.device), other]
    lister = [str(other.programs / "weft-bench-cpu"), "--alone", "--small", "--samples", "1"]
    options = ["--samples", str(given.samples)]

    with tempfile.TemporaryDirectory() as folder:
        listing, _ = run(lister, "serial", folder)
        rows = {name: partial(time_row, options, name, folder) for name in listing.split()[::2]}
        Path(folder, "clover.in").write_text(DECK.format(side=given.side, steps=given.steps))
        rows["hydro"] = partial(time_hydro, folder)
        device, against = f"{given.device}, us", f"{given.against}, us"
        print(f"{'work':20} {device:>14} {against:>14} {'time':>9} {'memory':>9}")
        for name, measure in rows.items():
            if any(fnmatch(name, pattern) for pattern in given.rows):
                print_row(name, measure, sides, given.runs)


if __name__ == "__main__":
    main()
