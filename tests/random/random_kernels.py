#!/usr/bin/env python3
"""Compares random kernels on each device with GCC's and Clang's plain loops, bit for bit.

A kernel that fails is shrunk, and its text is kept in the work folder as SEED.c.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernels import Kernel, make_kernel, source_of

HERE = Path(__file__).resolve().parent
SKIPPED = 77
os.environ.setdefault("WEFT_IR_FLAGS", "--verify-ir")
SECONDS = 300


class Failure(Exception):
    """`kind` is what a smaller case must also show."""

    def __init__(self, kind: str, output: str) -> None:
        super().__init__(f"{kind}: {output.strip()[-1500:]}")
        self.kind = kind


def execute(kind: str, command: list[str], folder: Path, env: dict[str, str] | None = None) -> int:
    try:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | (env or {}), timeout=SECONDS, check=False,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        )  # fmt: skip
    except subprocess.TimeoutExpired as error:
        raise Failure(kind, "it did not end") from error
    if done.returncode not in (0, SKIPPED):
        plain = "clang differs" in done.stdout
        raise Failure("plain" if plain else kind, f"status {done.returncode}\n{done.stdout}")
    return done.returncode


class Tester:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.weftcc = str(options.weftcc.resolve())
        self.work = options.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        self.skipped: set[str] = set()
        execute("set-up", [self.weftcc, "-O1", "-c", str(HERE / "compare.c")], self.work)

    def build(self, kernels: list[Kernel], folder: Path) -> None:
        (folder / "batch.c").write_text(source_of(kernels))
        common = ["-w", "-ffp-contract=off", f"-I{HERE}", "-c", "batch.c"]
        plain = [f"-I{Path(self.weftcc).parent.parent / 'include'}", "-DPLAIN", *common]
        # Clang's copy also traps on undefined behaviour, which would be the generator's fault.
        traps = [
            "-fsanitize=undefined",
            "-fno-sanitize=float-divide-by-zero",
            "-fsanitize-trap=all",
        ]
        execute("plain", [self.options.gcc, *plain, "-DBATCH=batch_gcc", "-ogcc.o"], folder)
        execute(
            "plain",
            [self.options.clang, *plain, *traps, "-DBATCH=batch_clang", "-oclang.o"],
            folder,
        )
        execute("weftcc", [self.weftcc, *self.options.flag, *common, "-DBATCH=batch_weft"], folder)
        objects = ["batch.o", "gcc.o", "clang.o", str(self.work / "compare.o")]
        execute("weftcc", [self.weftcc, *self.options.flag, *objects, "-s", "-ocompare"], folder)

    def test(self, kernels: list[Kernel], devices: list[str]) -> None:
        seeds = [str(kernels[0].seed), str(kernels[-1].seed + 1)]
        with tempfile.TemporaryDirectory(dir=self.work) as name:
            folder = Path(name)
            self.build(kernels, folder)
            if self.options.keep:
                shutil.copy(folder / "compare", self.work / f"compare-{'-'.join(seeds)}")
            for device in devices:
                env = {"WEFT_DEVICE": device, "WEFT_CACHE_DIR": name, "POCL_CACHE_DIR": name}
                env["POCL_WORK_GROUP_SPECIALIZATION"] = "0"  # or PoCL compiles each kernel twice
                if device in ("serial", "openmp"):  # so that both ways to gather are tried
                    env["WEFT_CPU_GATHER"] = str(int(device == "serial"))
                if device in ("baseline", "avx2"):
                    env |= {"WEFT_DEVICE": "serial", "WEFT_CPU_ISA": device}
                if execute(device, ["./compare", *seeds], folder, env) == SKIPPED:
                    self.skipped.add(device)

    def failure_of(self, kernels: list[Kernel], devices: list[str]) -> Failure | None:
        try:
            self.test(kernels, devices)
        except Failure as failure:
            return failure
        return None

    def shrink(self, kernel: Kernel, failure: Failure) -> None:
        """Replaces each part by its spare text, largest first, for as long as the failure stays."""
        devices = [failure.kind] if failure.kind in self.options.devices else ["serial"]
        for node in kernel.definitions.walk():
            before = node.text, node.children
            if node.spare is None or (not node.children and node.spare):
                continue
            node.text, node.children = node.spare, []
            again = self.failure_of([kernel], devices)
            if not again or again.kind != failure.kind:
                node.text, node.children = before

    def failures_in(self, kernels: list[Kernel], devices: list[str]) -> int:
        failure = self.failure_of(kernels, devices)
        if not failure:
            return 0
        if self.options.first_failure:
            print(failure)
            return 1
        if len(kernels) > 1:
            half = len(kernels) // 2
            found = self.failures_in(kernels[:half], devices)
            found += self.failures_in(kernels[half:], devices)
            if not found:
                print(
                    f"seeds {kernels[0].seed} to {kernels[-1].seed} fail only together: {failure}"
                )
            return found or 1
        if not self.options.no_shrink:
            self.shrink(kernels[0], failure)
        kept = self.work / f"{kernels[0].seed}.c"
        kept.write_text(source_of(kernels))
        print(f"{kept}: {failure}", flush=True)
        return 1


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weftcc", type=Path, default=Path("build/bin/weftcc"))
    parser.add_argument("--gcc", default="gcc")
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--flag", action="append", default=[], help="for weftcc: --flag=-O0")
    parser.add_argument("--work", type=Path, default=Path("build/random"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=25, help="kernels a file")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--devices", nargs="*", default=["serial", "openmp", "avx2", "baseline", "opencl"]
    )
    parser.add_argument("--no-shrink", action="store_true")
    parser.add_argument("--first-failure", action="store_true", help="print it, and stop")
    parser.add_argument(
        "--keep", action="store_true", help="keep compare-FIRST-END, to run elsewhere"
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    tester = Tester(options)
    end = options.first + options.count
    tested: list[int] = []
    failed: list[int] = []

    def run_batch(first: int) -> None:
        if options.first_failure and any(failed):
            return
        kernels = [make_kernel(seed) for seed in range(first, min(first + options.batch, end))]
        failed.append(tester.failures_in(kernels, options.devices))
        tested.append(len(kernels))

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_batch, range(options.first, end, options.batch)))
    ran = [device for device in options.devices if device not in tester.skipped]
    print(f"{sum(tested)} kernels on {', '.join(ran) or 'no device'}: {sum(failed)} failed")
    for device in sorted(tester.skipped):
        print(f"{device}: skipped")
    return 1 if any(failed) else SKIPPED if tester.skipped and not ran else 0


if __name__ == "__main__":
    sys.exit(main())
