"""Tests sweeps on the chains of chains.c.

sweeps.py bits DEVICE   forced into small tiles, they give the plain build's bits
sweeps.py races         and Oclgrind finds no race, stray access or divergent barrier in them
sweeps.py plans MOCK    on the mock of an H100 they are chosen, save bytes, and NVRTC builds them
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "loops"))
from compare import WEFT, Failure, is_here, run

SKIPPED = 77
# The fewest launches in each chain's longest sweep.
LAUNCHES = {"jacobi": 3, "heat": 2, "wave": 9, "diffusion": 12, "upwind": 4, "guarded": 6}
# A side, the steps, and the least that fusion must divide the bytes by.
LARGE = {
    "jacobi": (2048, 23, 3.5),
    "heat": (320, 8, 1.6),
    "wave": (2048, 6, 3.0),
    "diffusion": (2048, 6, 4.0),
}


def build(folder):
    command = ["cc", "-O1", "-fopenmp", "-ffp-contract=off", str(HERE / "chains.c"), "-lm", "-o"]
    run([*command, "plain"], folder)
    run([WEFT, "wrap", *command, "wrapped"], folder)


def compare(folder, runner, **settings):
    build(folder)
    for name, launches in LAUNCHES.items():
        size = [name, "14" if name == "heat" else "30"] if runner else [name]
        expected = run(["./plain", *size], folder, OMP_NUM_THREADS="1").stdout
        fused = run(
            [*runner, "./wrapped", *size], folder, WEFT_FUSION="force", WEFT_LOG="info", **settings
        )
        lengths = [int(n) for n in re.findall(r"a sweep of (\d+) launches", fused.stderr)]
        if max(lengths, default=0) < launches or "declines" in fused.stderr:
            raise Failure(f"{name} has no sweep of {launches} launches:\n{fused.stderr}")
        if fused.stdout != expected:
            raise Failure(f"{name} gives\n{fused.stdout}and not\n{expected}")
        log = folder / "oclgrind.log"
        if log.exists() and log.read_text():
            raise Failure(f"{name}:\n{log.read_text()}")


def bits(folder, device):
    return compare(folder, [], WEFT_DEVICE=device) if is_here(device) else f"no {device} device"


def races(folder):
    if not shutil.which("oclgrind"):
        return "no oclgrind"
    options = "--data-races --check-api --max-errors 3 --local-mem-size 49152 --log oclgrind.log"
    return compare(
        folder, ["oclgrind", *options.split()], WEFT_DEVICE="opencl", WEFT_CACHE_LIMIT="0"
    )


def plans(folder, mock):
    path = f"{mock}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    settings = {"LD_LIBRARY_PATH": path, "WEFT_DEVICE": "cuda", "WEFT_LOG": "info"}
    if "cuda:0" not in run([WEFT, "devices"], folder, LD_LIBRARY_PATH=path).stdout:
        return "no NVRTC"
    build(folder)
    for name, (side, steps, gain) in LARGE.items():
        command = ["./wrapped", name, str(side), str(steps)]
        log = run(command, folder, WEFT_PROFILE="1", **settings).stderr
        rows = re.findall(r"fusion saved ([\d.]+) MB of ([\d.]+)", log)
        saved, whole = (sum(float(row[k]) for row in rows) for k in range(2))
        if not rows or "declines" in log or whole / (whole - saved) < gain:
            raise Failure(f"{name} does not move {gain} times fewer bytes:\n{log}")
    kept = run(["./wrapped", "vast"], folder, WEFT_PROFILE="1", **settings)
    if kept.stdout != run(["./plain", "vast"], folder).stdout or "private" not in kept.stderr:
        raise Failure(f"a loop with a vast private array should stay on the host:\n{kept.stderr}")
    return None


def main():
    subject = {"bits": bits, "races": races, "plans": plans}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        try:
            lack = subject(Path(folder), *sys.argv[2:])
        except Failure as failure:
            print(failure)
            return 1
    print(f"skipped: there is {lack}" if lack else "ok")
    return SKIPPED if lack else 0


if __name__ == "__main__":
    sys.exit(main())
