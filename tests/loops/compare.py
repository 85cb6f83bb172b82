"""Holds a program to the rule for loops: compare.py [--devices ...] [--keep FOLDER] SOURCE...

A source is a C or Fortran file, or a folder of them, which are compiled in the order of their
names. The program is built plainly and under `weft wrap`. On each device it must print what the
plain build prints on one thread. Comments, with /* */, // or !, say what else must hold.

On the line of a loop's `for` or `do`:
    kernel            it is a kernel in the report, and in each device's profile
    kernel: WORDS     and its mapping has those words
    declined          it is a kernel in the report, but is never launched
    host: WORDS       it stays on the host, and its reasons have those words

On a line of their own:
    flags: ...        for both builds, in place of -O2 -fopenmp
    devices: ...      in place of openmp opencl check
    environment: ...  NAME=VALUE, for the wrapped program's runs
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

BUILD = Path(os.environ.get("WEFT_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
WEFT = str(BUILD / "bin/weft")
FORTRAN = (".f", ".f90", ".F", ".F90")
COMMENT = r"(?:/\*|//|!) *(%s)(?:: *(.*?))? *(?:\*/.*)?$"
SETTINGS = {"flags": "-O2 -fopenmp", "devices": "openmp opencl check", "environment": ""}
ENVIRONMENT = {
    "WEFT_CACHE_DIR": str(BUILD / "test-cache"),
    "XDG_STATE_HOME": str(BUILD / "test-state"),
    "WEFT_IR_FLAGS": "--verify-ir",
    "OMP_WAIT_POLICY": "passive",
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
    **os.environ,
}


class Failure(Exception):
    pass


def run(command, folder, **settings):
    result = subprocess.run(
        command,
        cwd=folder,
        env={**ENVIRONMENT, **settings},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        check=False,
    )
    if result.returncode:
        raise Failure(
            f"{shlex.join(command)} exited with {result.returncode}\n{result.stdout}{result.stderr}"
        )
    return result


class Program:
    def __init__(self, source, folder):
        self.folder = folder
        paths = sorted(source.iterdir()) if source.is_dir() else [source]
        self.sources = [path.name for path in paths if path.suffix in (".c", *FORTRAN)]
        self.marks = {}
        self.settings = dict(SETTINGS)
        for path in paths:
            shutil.copy(path, folder)
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if found := re.search(r"\S.*" + COMMENT % "kernel|declined|host", line):
                    self.marks[f"{path.name}:{number}"] = (found[1], found[2] or "")
                if found := re.match(" *" + COMMENT % "|".join(SETTINGS), line):
                    self.settings[found[1]] = found[2]

    def command(self, compiler, name):
        has_fortran = any(source.endswith(FORTRAN) for source in self.sources)
        flags = shlex.split(self.settings["flags"])
        return ["gfortran" if has_fortran else compiler, *flags, *self.sources, "-lm", "-o", name]

    def build_plainly(self, compiler):
        run([*self.command(compiler, "plain"), "-ffp-contract=off"], self.folder)
        self.expected = run(["./plain"], self.folder, OMP_NUM_THREADS="1").stdout
        if not self.expected:
            raise Failure("the program prints nothing")

    def build_wrapped(self, compiler):
        report = self.folder / "report"
        report.write_text("")
        command = [WEFT, "wrap", *self.command(compiler, "wrapped")]
        print(run(command, self.folder, WEFT_REPORT="report").stderr, end="")
        rows = [line.split("\t") for line in report.read_text().splitlines()]
        faults = []
        for place, (mark, words) in self.marks.items():
            kind = "host" if mark == "host" else "kernel"
            found = [row[1:] for row in rows if row[0] == place]
            if not found or any(row[0] != kind or words not in row[1] for row in found):
                faults.append(f"{place} should be '{kind}: {words}', but the report has {found}")
        return faults

    def run_on(self, device):
        own = dict(each.split("=", 1) for each in shlex.split(self.settings["environment"]))
        settings = {"OMP_NUM_THREADS": "3", "WEFT_DEVICE": device, "WEFT_PROFILE": "1", **own}
        result = run(["./wrapped"], self.folder, **settings)
        pairs = zip_longest(self.expected.split("\n"), result.stdout.split("\n"))
        faults = [f"on {device}, {b!r} should be {a!r}" for a, b in pairs if a != b][:10]
        tables = re.findall(r"^Kernels on .*\n((?:.+\n)*)", result.stderr, re.MULTILINE)
        launched = set(re.findall(r"[\w.+-]+:\d+", "".join(tables)))
        for place, (mark, _) in self.marks.items():
            if (mark == "kernel") != (place in launched):
                faults.append(f"on {device}, {place} was {'not ' * (mark == 'kernel')}launched")
        return [*faults, result.stderr] if faults else []


def is_here(device):
    listing = run([WEFT, "devices", "--json"], ".").stdout
    return re.search(rf'"selector": *"{re.escape(device)}(:\d+)?"', listing)


def faults_of(source, folder, options):
    program = Program(source, folder)
    program.build_plainly(options.compiler)
    faults = program.build_wrapped(options.compiler)
    for device in options.devices or program.settings["devices"].split():
        if device in ("serial", "openmp", "check") or is_here(device):
            faults += program.run_on(device)
        else:
            print(f"skipped: there is no {device} device")
    return faults


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--devices", type=lambda text: text.split(","), help="with commas between")
    parser.add_argument("--compiler", default="cc")
    parser.add_argument("--keep", type=Path, help="a folder for plain, wrapped and report")
    options = parser.parse_args()
    failures = 0
    for source in options.sources:
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.keep or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                faults = faults_of(source, folder, options)
            except (Failure, subprocess.TimeoutExpired) as failure:
                faults = [str(failure)]
        print(*faults, f"{'FAILED' if faults else 'ok':8}{source}", sep="\n")
        failures += bool(faults)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
