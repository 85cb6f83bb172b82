"""Holds the includes under src/ to the directions that docs/architecture.md gives."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
IR = ["support/", "ir/"]
PASSES = [*IR, "analysis/", "passes/"]
RUNTIME = ["support/", "runtime/", "backends/backend.h"]
# What each folder may include. The first that holds a file counts.
ALLOWED = {
    "support/": ["support/"],
    "ir/": IR,
    "analysis/": [*IR, "analysis/"],
    "passes/": PASSES,
    "codegen/": [*IR, "codegen/"],
    "frontend/": [*IR, "frontend/", "clang-c/"],
    "driver/cli/": ["support/", "driver/cli/", "driver/stand_in/"],
    "driver/stand_in/": ["support/", "driver/stand_in/"],
    "driver/": [*PASSES, "codegen/", "frontend/c/frontend.h", "driver/", "runtime/jit/"],
    "runtime/jit/": [*PASSES, "codegen/", *RUNTIME],
    "runtime/": RUNTIME,
    "backends/": ["support/", "backends/"],
    "devicelib/": [],
    "bindings/": [],
}


def main() -> int:
    faults = []
    for path in sorted(p for p in SOURCE.rglob("*") if p.suffix in (".c", ".h", ".cc", ".cpp")):
        name = path.relative_to(SOURCE).as_posix()
        allowed = next(tuple(may) for folder, may in ALLOWED.items() if name.startswith(folder))
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
            is_held = header.startswith((*ALLOWED, "clang-c/", "../"))
            if is_held and not header.startswith(allowed):
                faults.append(f"src/{name} must not include {header}")
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
