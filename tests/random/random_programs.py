#!/usr/bin/env python3
"""Compares random programs under `weft wrap` with their plain build on one thread.

The source of one that fails is kept in the work folder.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from languages import LANGUAGES
from programs import source_of

LEAST_SHARE = 0.8
os.environ.setdefault("WEFT_IR_FLAGS", "--verify-ir")


class Failure(Exception):
    pass


def output_of(command: list[str], folder: Path, **settings: str) -> str:
    try:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | settings, timeout=600, check=False,
            capture_output=True, text=True, errors="replace",
        )  # fmt: skip
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{command[0]} did not end, with {settings}") from error
    if done.returncode:
        raise Failure(
            f"{command[0]} gave {done.returncode}, with {settings}: {done.stderr[-1500:]}"
        )
    return done.stdout


class Tester:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.language = LANGUAGES[options.language]
        self.weft = str(options.weft.resolve())
        self.work = options.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        self.places: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def read_report(self, path: Path) -> None:
        for line in path.read_text().splitlines():
            _, place, reason = line.split("\t", 2)
            self.places[place] += 1
            if place == "host":
                self.reasons["".join(c for c in reason if not c.isdigit())] += 1

    def wrong_seeds(self, seeds: range, folder: Path) -> dict[int, str]:
        source = f"batch.{self.language.suffix}"
        (folder / source).write_text(source_of(seeds, self.language))
        build = [self.language.compiler, "-w", "-fopenmp", "-fopenacc", "-foffload=disable"]
        build += ["-ffp-contract=off", *self.options.flag, source, "-lm", "-o"]
        output_of([*build, "plain"], folder)
        own = {"WEFT_CACHE_DIR": str(folder), "POCL_CACHE_DIR": str(folder)}
        output_of([self.weft, "wrap", *build, "wrapped"], folder, WEFT_REPORT="report", **own)
        self.read_report(folder / "report")
        expected = output_of(["./plain"], folder, OMP_NUM_THREADS="1").splitlines()
        own |= {"OMP_NUM_THREADS": "3", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
        # The first run shows that the programs are correct.
        runs = [("plain", "")] + [("wrapped", device) for device in self.options.devices]
        wrong: dict[int, str] = {}
        for program, device in runs:
            lines = output_of([f"./{program}"], folder, WEFT_DEVICE=device, **own).splitlines()
            for seed, line, right in zip(seeds, lines, expected, strict=True):
                if line != right:
                    wrong.setdefault(seed, f"{device or program} gave\n{line}, and not\n{right}")
        return wrong

    def failures_in(self, seeds: range) -> int:
        try:
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                found = [
                    (range(s, s + 1), why)
                    for s, why in self.wrong_seeds(seeds, Path(folder)).items()
                ]
        except Failure as failure:
            found = [(seeds, str(failure))]
        for part, why in found:
            kept = self.work / f"{part[0]}.{self.language.suffix}"
            kept.write_text(source_of(part, self.language))
            print(f"{kept}: {why}", flush=True)
        return len(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path("build/bin/weft"))
    parser.add_argument("--language", choices=LANGUAGES, default="c")
    parser.add_argument("--flag", action="append", default=[], help="for the compiler: --flag=-O2")
    parser.add_argument("--work", type=Path, default=Path("build/random"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=25, help="programs a file")
    parser.add_argument("--devices", nargs="*", default=["openmp", "opencl", "check"])
    parser.add_argument("--reasons", action="store_true", help="count what kept loops on the host")
    options = parser.parse_args()

    tester = Tester(options)
    seeds = range(options.first, options.first + options.count)
    batches = (seeds[k : k + options.batch] for k in range(0, len(seeds), options.batch))
    failures = sum(map(tester.failures_in, batches))
    kernels, loops = tester.places["kernel"], tester.places.total()
    print(f"{len(seeds)} programs on {', '.join(options.devices)}: {failures} failed")
    print(f"{kernels} of their {loops} loops are kernels")
    for reason, count in tester.reasons.most_common() if options.reasons else []:
        print(f"{count:5} {reason}")
    return 1 if failures or kernels < LEAST_SHARE * loops else 0


if __name__ == "__main__":
    sys.exit(main())
