"""Runs tests that are written as IR: passes.py WEFTCC FILE.wir...

Comments in a file say what to run, and what must come of it. The IR is verified after each pass.

    ; passes: LIST    for --passes
    ; expect: TEXT    is in a line of the result, after the last one that matched; `...` is any text
    ; never: TEXT     is in no line of it
    ; message: TEXT   is in an error, a warning or a remark
"""

import re
import subprocess
import sys
from pathlib import Path


def emit(weftcc: str, path: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [weftcc, "--emit=ir", "--verify-ir", "-fweft-remarks", "-g0", *flags, str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def holds(wanted: str, line: str) -> bool:
    return bool(re.search(".*".join(map(re.escape, wanted.split("..."))), line))


def faults_of(weftcc: str, path: Path) -> list[str]:
    comments = re.findall(r"; (passes|expect|never|message): (.*)", path.read_text())
    done = emit(weftcc, path, *(f"--passes={text}" for kind, text in comments if kind == "passes"))
    faults = [] if any(kind != "passes" for kind, _ in comments) else ["it checks nothing"]
    if done.returncode and not any(
        kind == "message" and "error" in text for kind, text in comments
    ):
        faults.append("it was refused")
    lines = done.stdout.splitlines()
    rest = iter(lines)
    for kind, text in comments:
        searched = {"expect": rest, "never": lines, "message": done.stderr.splitlines()}.get(kind)
        if searched is not None and any(holds(text, line) for line in searched) == (
            kind == "never"
        ):
            faults.append(f"{kind}: {text}")
    return [*faults, done.stderr + done.stdout] if faults else []


def main() -> int:
    failures = 0
    for path in map(Path, sys.argv[2:]):
        faults = faults_of(sys.argv[1], path)
        print("FAILED " if faults else "ok     ", path.name, *faults, sep="\n  " if faults else " ")
        failures += bool(faults)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
