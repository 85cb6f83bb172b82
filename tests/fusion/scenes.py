"""Each scene of scenes.c must print what its plain build prints, and end its run as it says here."""

import re
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "loops"))
from compare import WEFT, run

FUSED = r"launches from scenes.c:\d+ to scenes.c:\d+ are fused; the run ends since "
SCENES = {
    "array": f"8 {FUSED}the host touches one of the arrays",
    "clock": f"8 {FUSED}the host reads a clock",
    "reduction": f"9 {FUSED}a reduction's result is wanted",
    "dead": r"scenes.c:\d+ is left out: all that it writes is overwritten unread",
    "periodic": f"12 {FUSED}",
    "table": f"8 {FUSED}",
    "free": f"2 {FUSED}",
    "scope": FUSED,
    "file": f"8 {FUSED}",
    "fork": f"8 {FUSED}",
    "exit": f"8 {FUSED}the program ends",
    "signal": f"8 {FUSED}the host touches one of the arrays",
    "thread": f"8 {FUSED}",
    "pages": "",
    "habit": f"4 {FUSED}the host usually touches an array next",
}
PROFILE = r"scenes.c:\d+\+scenes.c:\d+\S* +1 .* fusion saved [\d.]+ MB"


def faults_in(folder):
    command = ["cc", "-O2", "-march=native", "-fopenmp", "-ffp-contract=off", "scenes.c", "-o"]
    (Path(folder) / "scenes.c").write_text((HERE / "scenes.c").read_text())
    run([*command, "plain"], folder)
    run([WEFT, "wrap", *command, "wrapped"], folder)
    settings = {"WEFT_DEVICE": "openmp", "WEFT_LOG": "info", "OMP_NUM_THREADS": "3"}
    for scene, line in SCENES.items():
        expected = run(["./plain", scene], folder, OMP_NUM_THREADS="1").stdout
        fused = run(["./wrapped", scene], folder, WEFT_FUSION="force", **settings)
        if fused.stdout != expected:
            yield f"{scene} prints\n{fused.stdout}and not\n{expected}"
        if not re.search(line, fused.stderr):
            yield f"the log of {scene} lacks '{line}':\n{fused.stderr}"
    profiled = run(
        ["./wrapped", "reduction"], folder, WEFT_FUSION="force", WEFT_PROFILE="1", **settings
    )
    if not re.search(PROFILE, profiled.stderr):
        yield f"the profile lacks the run:\n{profiled.stderr}"
    for fusion, why in {"0": "it is off", "1": "the arrays are small"}.items():
        if "fused" in run(["./wrapped", "array"], folder, WEFT_FUSION=fusion, **settings).stderr:
            yield f"loops are fused, though {why}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        faults = list(faults_in(folder))
    print(*faults, "FAILED" if faults else "ok", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
