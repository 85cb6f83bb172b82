"""Holds the libraries to the baselines in baseline/: interface.py [--refresh] LIBRARY...

abidiff reads types from debug information, which varies with the compiler and its flags, and is
often absent. So each library gets a stand-in, built here in one way: it has the library's soname
and exported symbols, with the types that the headers give them. One more stand-in holds what
programs compile in: the headers' structs, constants, inline functions and the names of macros.
"""

import argparse
import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
PUBLIC = sorted(set(INCLUDE.glob("weft/*.h")) - set(INCLUDE.glob("weft/abi*.h")))
# The Fortran modules declare these, so only their names are compared.
OF_FORTRAN = re.compile(r"__weft\w*_MOD_|weft_(mpi_)?fortran_")
PRIVATE = re.compile(r"_H$|^WEFT_API$")
OF_GENERATED_CODE = re.compile(r"weft_(abi_|check_|math_f|fortran_launch)")
LINKERS_OWN = re.compile(r"_init|_fini|_edata|_end|__bss_start|__(start|stop)_weft_\w+")
# What wraps a function of the C library has that library's interface, and not one of Weft's.
LIBC = ctypes.CDLL("libc.so.6")
SKIPPED = 77


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def exports_of(library: Path) -> list[str]:
    symbols = output(
        "nm", "-D", "--extern-only", "--defined-only", "--format=just-symbols", library
    )
    return sorted({name for name in symbols.split() if not LINKERS_OWN.fullmatch(name)})


class Workshop:
    def __init__(self, folder: Path):
        self.folder = folder
        # The baseline is the same for every MPI and every C library.
        (folder / "stdio.h").write_text("typedef struct stream FILE;\n")
        (folder / "mpi.h").write_text("typedef struct mpi_communicator *MPI_Comm;\n")
        self.includes = "".join(f'#include "{header}"\n' for header in PUBLIC)
        self.compile("", "-fsyntax-only", "-aux-info", folder / "prototypes")
        listed = (folder / "prototypes").read_text()
        self.prototypes = {
            found[2]: found[1] for found in re.finditer(r"\*/ extern (.*?(\w+) \(.*\));", listed)
        }
        self.inline_functions = re.findall(r"\*/ static .*?\b(weft_\w*[^_\W]) \(", listed)

    def compile(self, code: str, *flags: str | Path) -> None:
        source = self.folder / "stand_in.c"
        source.write_text(self.includes + code)
        output("gcc", "-std=gnu2x", "-w", "-I", INCLUDE, "-I", self.folder, source, *flags)

    def describe(self, code: str, soname: str) -> str:
        library = self.folder / "stand_in.so"
        self.compile(code, "-gdwarf-4", "-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", library)
        text = output(
            "abidw", "--drop-undefined-syms", "--no-architecture", "--no-corpus-path",
            "--no-comp-dir-path", "--no-elf-needed", "--no-show-locs", "--short-locs",
            "--type-id-style", "hash", library,
        )  # fmt: skip
        return text.replace(f"{self.folder}/", "")

    def describe_library(self, library: Path) -> str:
        code = ""
        for name in exports_of(library):
            if OF_GENERATED_CODE.match(name) or hasattr(LIBC, name):
                continue
            if name.startswith("weft_") and name in self.prototypes:
                code += f"{self.prototypes[name]} {{ __builtin_trap(); }}\n"
            elif not OF_FORTRAN.match(name):
                sys.exit(f"{library.name} exports {name}, which no header declares; hide it")
            elif "_MOD___" not in name:  # gfortran's tables for types come and go with its version
                code += f"void {name}(void) {{}}\n"
        soname = re.search(r"SONAME +(\S+)", output("objdump", "--private-headers", library))
        if not soname:
            sys.exit(f"{library.name} has no soname")
        return self.describe(code, soname[1])

    def describe_headers(self) -> str:
        public = "".join(header.read_text() for header in PUBLIC)
        text = re.sub(r"/\*.*?\*/", "", public, flags=re.DOTALL)
        enums = " ".join(re.findall(r"\benum\s*\{(.*?)\}", text, re.DOTALL))
        constants = sorted(set(re.findall(r"\bWEFT_\w*[^_\W]\b", enums)))
        macros = sorted(set(re.findall(r"#define (\w*[^_\W])\b", public)))
        # A constant's value shows as an array's size, since abidiff overlooks unnamed enums.
        code = "".join(f"char constant_{name}_plus_1[{name} + 1];\n" for name in constants)
        for name in re.findall(r"\bstruct (weft_\w+) \{", text):
            code += f"struct {name} *struct_{name};\n"
        for name in self.inline_functions:
            code += f"__typeof__({name}) *inline_{name};\n"
        code += "".join(f"char macro_{name};\n" for name in macros if not PRIVATE.search(name))
        return self.describe(code, "headers")


def still_serves(baseline: Path, description: Path) -> bool:
    """Additions pass."""
    if not baseline.exists():
        print(f"There is no {baseline}")
        return False
    command = ["abidiff", "--no-default-suppression", "--no-architecture", baseline, description]
    if subprocess.run([*command, "--no-added-syms"], check=False).returncode:
        return False
    if subprocess.run(command, check=False).returncode:
        print("These additions are not protected until the baseline is refreshed.")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refresh", action="store_true", help="write the baselines anew")
    parser.add_argument("--plug-in", type=Path, action="append", default=[], help="has one export")
    parser.add_argument("libraries", type=Path, nargs="+")
    options = parser.parse_args()
    if lacking := [tool for tool in ("abidiff", "abidw", "gcc") if not shutil.which(tool)]:
        print(f"There is no {lacking[0]}; Debian's abigail-tools has abidiff and abidw")
        return SKIPPED

    for plug_in in options.plug_in:
        if len(exports := exports_of(plug_in)) != 1:
            sys.exit(f"{plug_in.name} should export its entry alone, not {', '.join(exports)}")

    broken = []
    with tempfile.TemporaryDirectory() as folder:
        shop = Workshop(Path(folder))
        descriptions = {"headers": shop.describe_headers()}
        for library in options.libraries:
            descriptions[library.name.partition(".")[0]] = shop.describe_library(library)
        for name, text in descriptions.items():
            baseline, now = HERE / f"baseline/{name}.abi", Path(folder) / "now.abi"
            (baseline if options.refresh else now).write_text(text)
            if not options.refresh and not still_serves(baseline, now):
                broken.append(name)
    if broken:
        print(f"The interface has changed in: {', '.join(broken)}. If docs/compatibility.md allows")
        print("the change, run: cmake --build build --target abi-baseline")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
