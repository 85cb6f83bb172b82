"""Holds fusion to its promise on random chains of plain OpenMP loops.

Each seed makes one program of random loops. Its driver, chains/driver.c, strings them together at
run time, so a chain costs nothing to compile. Fused, each chain must print what it prints with
WEFT_FUSION=0, and but for its floating sums, what the plain build prints. A failure shows the
command that repeats it in the folder of --keep.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "loops"))
from compare import WEFT, Failure, is_here, run

MOST_REACH = 3
AXES = "ijl"
STRIDES = ("1", "nx", "nx * ny")
OPENING = """\
    const int nx = c->nx, ny = c->ny, nz = c->nz;
    const int i0 = c->lo[0], j0 = c->lo[1], l0 = c->lo[2];
    const int i1 = c->hi[0], j1 = c->hi[1], l1 = c->hi[2];
    double *u = c->out[0], *v = c->out[1], k = c->k, result = 0;
    const double *a = c->in[0], *b = c->in[1], *e = c->in[2], *table = c->table;
"""


class Loop:
    """One function. Its methods named for kinds of loop give the text."""

    def __init__(self, rng, dimensions):
        self.rng = rng
        self.dimensions = dimensions
        self.reach = 0
        self.shifted = set()
        self.result = "NO_RESULT"
        self.weight = 100

    def cell(self, offsets=(0, 0, 0), **places):
        terms = [
            f"({places.get(AXES[d], AXES[d])} + {offsets[d]}) * {STRIDES[d]}"
            for d in range(self.dimensions)
        ]
        return " + ".join(terms).replace(" + 0)", ")").replace(") * 1", ")")

    def far(self, name, subscript, reach=0):
        self.shifted.add(name)
        self.reach = max(self.reach, reach)
        return f"{name}[{subscript}]"

    def near(self, name, radius):
        offsets = [self.rng.randint(-radius, radius) for _ in range(3)]
        if self.rng.random() < 0.6:
            kept = self.rng.randrange(self.dimensions)
            offsets = [offset * (d == kept) for d, offset in enumerate(offsets)]
        reach = max(map(abs, offsets[: self.dimensions]))
        return self.far(name, self.cell(offsets), reach) if reach else f"{name}[{self.cell()}]"

    def blend(self):
        names = self.rng.sample("abe", self.rng.randint(1, 3))
        radii = {name: self.rng.choice([0, 1, 1, 1, 2, MOST_REACH]) for name in names}
        picks = self.rng.choices(names, k=self.rng.randint(2, 5))
        terms = [
            f"{self.rng.uniform(-2, 2) / len(picks):.3f} * {self.near(name, radii[name])}"
            for name in picks
        ]
        if self.rng.random() < 0.25:
            terms.append(f"k * table[{self.rng.choice(AXES[: self.dimensions])} % 2048]")
        return " + ".join(terms)

    def nest(self, body, clauses="", axes=None, **heads):
        axes = (axes or AXES[: self.dimensions])[::-1]
        if len(axes) > 1 and not heads and self.rng.random() < 0.5:
            clauses += f" collapse({len(axes)})"
        lines = [f"for (int {heads.get(x, f'{x} = {x}0; {x} < {x}1; {x}++')})" for x in axes]
        return "\n    ".join([f"#pragma omp parallel for {clauses}", *lines, f"{{ {body} }}"])

    def stencil(self):
        return self.nest(f"u[{self.cell()}] = {self.blend()};")

    def update(self):
        return self.nest(f"u[{self.cell()}] = {self.blend()} - k * u[{self.cell()}];")

    def pair(self):
        at = self.cell()
        return self.nest(f"double t = {self.blend()}; v[{at}] = {self.blend()} - t; u[{at}] = t;")

    def masked(self):
        return self.nest(f"if ({self.near('a', 1)} > 0) u[{self.cell()}] = {self.blend()};")

    def staggered(self):
        self.shifted |= set("abe")
        self.reach = 1
        offsets = [self.rng.randint(-1, 1) for _ in range(3)]
        return self.nest(f"u[{self.cell(offsets)}] = {self.blend()};")

    def upwind(self):
        x = self.rng.choice(AXES[: self.dimensions])
        donor = self.far("b", self.cell(**{x: "donor"}), 2)
        choice = f"int donor = a[{self.cell()}] > 0 ? {x} - 2 : {x} + 1;"
        return self.nest(f"{choice} u[{self.cell()}] = {donor} - k * {self.near('e', 1)};")

    def periodic(self):
        x = self.rng.choice(AXES[: self.dimensions])
        n = "n" + "xyz"[AXES.index(x)]
        afters = [
            f"({x} + 1) % {n}",
            f"{x} == {n} - 1 ? 0 : {x} + 1",
            f"{x} + 2 < {x}1 ? {x} + 2 : {x}0",
        ]
        befores = [f"({x} + {n} - 1) % {n}", f"{x} > 0 ? {x} - 1 : {n} - 1", f"{x} ? {x} - 1 : 0"]
        after, before = (
            self.far("a", self.cell(**{x: f"({self.rng.choice(places)})"}))
            for places in (afters, befores)
        )
        return self.nest(f"u[{self.cell()}] = k * ({after} - {before}) + {self.near('b', 1)};")

    def boundary(self):
        self.reach = self.rng.randint(1, 2)
        x = self.rng.choice(AXES[: self.dimensions])
        low, high = f"{x}0 - 1 - g", f"{x}1 + g"
        mirrors = [(low, f"{x}0 + g"), (high, f"{x}1 - 1 - g")]
        wraps = [(low, f"{x}1 - 1 - g"), (high, f"{x}0 + g")]
        sides = self.rng.sample(self.rng.choice([mirrors, wraps]), self.rng.randint(1, 2))
        body = " ".join(
            f"u[{self.cell(**{x: ghost})}] = -u[{self.cell(**{x: inner})}];"
            for ghost, inner in sides
        )
        others = AXES[: self.dimensions].replace(x, "")
        nest = self.nest(f"for (int g = 0; g < {self.reach}; g++) {{ {body} }}", axes=others)
        return f"if ({x}1 - {x}0 < 4) return 0;\n    {nest}"

    def halves(self):
        """The array is two fields, and one is made from the other."""
        self.reach = 1
        x = AXES[self.dimensions - 1]
        half = "n" + "xyz"[self.dimensions - 1] + " / 2"
        to, source = (f"{x} + ({test}) * ({half})" for test in ("i0 % 2", "1 - i0 % 2"))
        sides = " + ".join(f"u[{self.cell(**{x: f'{source} + {n}'})}]" for n in (-1, 1))
        head = {x: f"{x} = 1; {x} < {half} - 1; {x}++"}
        return self.nest(f"u[{self.cell(**{x: to})}] = k * ({sides}) + 0.1;", **head)

    def chequer(self):
        self.reach = 1
        self.weight = 40
        colour = self.rng.randint(0, 1)
        parity = " + ".join(["i0", *AXES[1 : self.dimensions]])
        head = f"i = i0 + (({parity} + {colour}) & 1); i < i1; i += 2"
        sides = f"u[{self.cell((-1, 0, 0))}] + u[{self.cell((0, 1, 0))}]"
        return self.nest(f"u[{self.cell()}] = k * ({sides}) + a[{self.cell()}];", i=head)

    def sweep(self):
        self.reach = 1
        self.weight = 40
        body = f"u[{self.cell()}] = k * u[{self.cell((-1, 0, 0))}] + {self.blend()};"
        return self.nest(body, i="i = i0; i < i1; i++")

    def distant(self):
        self.weight = 30
        x = self.rng.choice(AXES[: self.dimensions])
        side = "n" + "xyz"[AXES.index(x)]
        place = self.rng.choice([f"{side} - 1 - {x}", f"{x} / 2", f"{x} * 7 % {side}", f"{x}0"])
        source = self.far("a", self.cell(**{x: f"({place})"}))
        return self.nest(f"u[{self.cell()}] = {source} - k * b[{self.cell()}];")

    def flat(self):
        self.dimensions = 0
        value = self.rng.choice(["a[n]", "k", "k * a[n] - b[n]", "u[n] * k + a[n]"])
        return self.nest(f"u[n] = {value};", axes="n", n="n = 0; n < nx * ny * nz; n++")

    def reduction(self):
        self.weight = 35
        operator, self.result, step = self.rng.choice(
            [
                ("+", "ROUNDED_RESULT", "result += t;"),
                ("+", "EXACT_RESULT", "result += t > 0;"),
                ("max", "EXACT_RESULT", "if (t > result) result = t;"),
            ]
        )
        store = self.rng.choice(["", f"u[{self.cell()}] = t;"])
        body = f"double t = {self.blend()}; {store} {step}"
        return self.nest(body, f"reduction({operator} : result)")


ODDITIES = ["pair", "masked", "staggered", "upwind", "chequer", "sweep", "distant", "halves"]


def loops_for(seed):
    rng = random.Random(seed)
    kinds = [(1, "stencil"), (1, "update"), (1, "flat"), (1, "flat")]
    kinds += [(2, kind) for kind in ["stencil"] * 3 + ["boundary"] * 2 + rng.sample(ODDITIES, 4)]
    kinds += [(3, kind) for kind in ["stencil"] * 2 + ["boundary"] + rng.sample(ODDITIES, 2)]
    kinds += [(rng.choice([1, 2, 2, 3]), "periodic")]
    kinds += [(2, "update"), (3, "update"), (2, "reduction"), (rng.choice([1, 3]), "reduction")]
    functions, rows = [], []
    for number, (dimensions, kind) in enumerate(kinds):
        loop = Loop(rng, dimensions)
        text, name = getattr(loop, kind)(), f"{kind}_{number}"
        head = f"static double {name}(const struct call *c)"
        functions.append(f"{head}\n{{\n{OPENING}    {text}\n    return result;\n}}\n")
        pointwise = sum(1 << n for n, each in enumerate("abe") if each not in loop.shifted)
        row = [name, loop.dimensions, loop.reach, pointwise, loop.result, loop.weight]
        rows.append(f"    {{{', '.join(map(str, row))}}},")
    table = ["const struct loop loops[] = {", *rows, "};", f"const int loop_count = {len(rows)};"]
    return "\n".join(['#include "loops.h"\n', *functions, *table, ""])


def build(seed, folder):
    text, source = loops_for(seed), folder / "loops.c"
    source.write_text(text)
    for path in (HERE / "chains").iterdir():
        shutil.copy(path, folder)
    command = ["cc", "-O2", "-march=native", "-fopenmp", "-ffp-contract=off", "loops.c", "driver.c"]
    run([*command, "-O1", "-o", "plain"], folder)
    (folder / "report").write_text("")
    run([WEFT, "wrap", *command, "-o", "wrapped"], folder, WEFT_REPORT="report")


def faults_of(seed, folder, options):
    build(seed, folder)
    chains = [str(n) for n in (seed * options.chains, options.chains, options.scale, options.calm)]
    plain = run(["./plain", *chains], folder, OMP_NUM_THREADS="1").stdout.splitlines()
    faults = []
    for device in options.devices:
        settings = {"WEFT_DEVICE": device, "OMP_NUM_THREADS": str([2, 3, 16, 5][seed % 4])}
        apart = run(["./wrapped", *chains], folder, WEFT_FUSION="0", **settings)
        settings["WEFT_FUSION"] = options.fusion
        fused = run(["./wrapped", *chains], folder, WEFT_LOG="info", **settings)
        words = " ".join(f"{name}={value}" for name, value in settings.items())
        for lines in zip(plain, apart.stdout.splitlines(), fused.stdout.splitlines(), strict=True):
            if lines[1] != lines[2] or lines[0].split()[1] != lines[1].split()[1]:
                blame = "fused" if lines[1] != lines[2] else "even unfused"
                command = f"./wrapped {lines[0].split()[0]} 1 {options.scale} {options.calm}"
                faults.append(f"seed {seed} differs, {blame}: {words} {command}")
        runs = [int(n) for n in re.findall(r"(\d+) launches from .* are fused", fused.stderr)]
        print(f"seed {seed} on {device}: {sum(runs)} launches in {len(runs)} distinct fused runs")
        if not runs:
            faults.append(f"seed {seed} fused nothing on {device}")
    return faults


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--programs", type=int, default=1)
    parser.add_argument("--chains", type=int, default=200, help="in each program")
    parser.add_argument("--devices", type=lambda text: text.split(","), default=["openmp"])
    parser.add_argument("--fusion", default="force", help="1 needs a scale of 10 or more")
    parser.add_argument("--scale", type=int, default=1, help="of the arrays' sides")
    parser.add_argument("--calm", type=int, default=40, help="percent of chains with no host act")
    parser.add_argument("--keep", type=Path, help="a folder for the last program")
    options = parser.parse_args()
    if absent := [device for device in options.devices if not is_here(device)]:
        print(f"skipped: there is no {absent[0]} device")
        return 77
    failures = 0
    for seed in range(options.seed, options.seed + options.programs):
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.keep or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                faults = faults_of(seed, folder, options)
            except (Failure, subprocess.TimeoutExpired) as failure:
                faults = [f"seed {seed}: {str(failure)[:200]} ... {str(failure)[-2000:]}"]
        print(*faults[:10], f"{'FAILED' if faults else 'ok':8}seed {seed}", sep="\n", flush=True)
        failures += bool(faults)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
