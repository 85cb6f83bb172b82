"""Random kernels, flat or with groups, over the arrays of world.h. A seed gives one kernel."""

from __future__ import annotations

from dataclasses import dataclass

from expressions import Dice, Scope
from statements import Body, Feature
from tree import Node, sequence, statement

ARGUMENTS = Scope(
    ["nx", "s.count", "s.small", "s.steps[1]"],
    ["s.scale", "s.ratio"],
    ["s.steps[I & 3]"],
    ["s.data[5]"],
)

# It rounds, and prelude.h knows its order only in a flat kernel.
GROWTH = Feature(changes=["*growth *= 1 + (short)I / 1e6;"] * 8)

# A kernel has up to five of these.
PARAMETERS = {
    "const float *floats": Feature(reads=Scope(real_loads=["floats[S]"])),
    "const int *ints": Feature(reads=Scope(integer_loads=["ints[S]"], real_loads=["doubles[ints[S] % 64]"])),
    "const uint8_t *bytes": Feature(reads=Scope(integer_loads=["bytes[S]", "((const int8_t *)bytes)[S]"])),
    "const cell *cells": Feature(
        reads=Scope(integer_loads=["cells[S].n", "cells[S].flag", "cells[S].s[2]"], real_loads=["cells[S].x"])
    ),
    "const double grid[6][nx + 8]": Feature(reads=Scope(real_loads=["grid[j + 1][i + 4]", "grid[j][i + 5]"])),
    "short *shorts": Feature(reads=Scope(["shorts[slot]"]), changes=["shorts[slot] = I;", "shorts[slot] ^= I;"]),
    "float *singles": Feature(changes=["singles[slot] = R;", "singles[C ? slot : slot + SLOTS] = R;"]),
    "cell *records": Feature(changes=["records[slot].x = R;", "records[slot].s[I & 1] = I;", "records[slot].flag = I;"]),
    "unsigned *counters": Feature(
        changes=["weft_atomic_add(&counters[I & 3], I);", "weft_atomic_max(&counters[4], I);",
                 "weft_atomic_xor(counters + 5, I);"]
    ),
    "WEFT_SUM long *tally": Feature(changes=["*tally += (short)I;", "(*tally)++;"]),
    "WEFT_SUM double *sum": Feature(changes=["*sum += (short)I;"]),
    "WEFT_EXACT_SUM double *exact": Feature(changes=["*exact += (short)I * 0.25;"]),
    "WEFT_MIN double *least": Feature(changes=["*least = fmin(*least, R + 0.0);"]),
    "WEFT_MAX float *most": Feature(changes=["*most = weft_max(*most, (float)R);"]),
    "WEFT_MAX int *top": Feature(changes=["{ const int t = I; if (t > *top) *top = t; }"]),
    "WEFT_MIN weft_loc *where": Feature(changes=["weft_loc_min(where, R + 0.0, slot);"]),
    "WEFT_PRODUCT uint16_t *product": Feature(changes=["*product *= (unsigned)I | 1;"]),
    "WEFT_PRODUCT double *sign": Feature(changes=["*sign *= C ? -1 : 1;"]),
    "WEFT_AND long *common": Feature(changes=["if (C) *common &= ~(1L << (I & 31));"]),
    "WEFT_OR uint8_t marks[8]": Feature(changes=["marks[I & 7] |= 1 << (I & 3);"]),
    "WEFT_XOR int *hash": Feature(changes=["*hash ^= (int)I;"]),
    "WEFT_XOR bool *odd": Feature(changes=["*odd ^= (bool)C;"]),
    "WEFT_MINMAX int ends[2]": Feature(
        changes=["ends[0] = weft_min(ends[0], (int)I);", "ends[1] = weft_max(ends[1], (int)I);"]
    ),
    "WEFT_REDUCE_BY(summarise) summary *digest": Feature(
        changes=["*digest = summarise(*digest, (summary){I, I, I});"]
    ),
    "WEFT_SUM int bins[8]": Feature(changes=["bins[I & 7] += (int8_t)I;"]),
}  # fmt: skip

# Other indices that number the same rows, over the ranges of prelude.h.
ROW_INDICES = [
    ("j1 j2 j3", "const long j = j1 + j2 + j3 - 3;\n"),
    ("j1 j2 j3 j4", "const long j = j1 + j2 + j3 + j4;\n"),
    ("j1 j2 j3 j4 j5", "const long j = j1 + j2 + j3 + j4 + j5 - 7;\n"),
]

# Other ways to an array, through the globals of world.h, and the arrays that may take them.
ROUTES = ["whole_world.{}", "some_world->{}", "worlds[j & 1]->{}", "world_itself().{}"]
ROUTED = {
    "doubles",
    "reals",
    "wholes",
    "floats",
    "ints",
    "bytes",
    "cells",
    "shorts",
    "records",
    "counters",
}

INPUTS = Scope(["i", "j"], real_loads=["doubles[S]", "doubles[S]"])
WALKER = Feature(
    "const double *walker = doubles + S;",
    Scope(reals=["*walker"], real_loads=["walker[1]"]),
    [
        "walker = doubles + S;",
        "walker = C ? s.data + i : walker;",
        "if (walker == doubles + i) walker++;",
    ],
)


@dataclass
class Kernel:
    seed: int
    has_groups: bool
    parameters: list[str]
    definitions: Node
    indices: int

    def call(self) -> str:
        names = (parameter.split("[")[0].split()[-1].lstrip("*") for parameter in self.parameters)
        arguments = "".join(f", (void *)w->{name}" for name in names)
        extent = "GROUPS" if self.has_groups else "ITEMS"
        return f"RUN{self.indices}(kernel{self.seed}, {extent}{arguments});"


def source_of(kernels: list[Kernel]) -> str:
    """The text of batch.c."""
    definitions = "".join(f"{kernel.definitions}\n\n" for kernel in kernels)
    cases = "".join(f"case {kernel.seed}: {kernel.call()} return true;\n" for kernel in kernels)
    return (
        f'#include "prelude.h"\n\n{definitions}#ifndef PLAIN\n#include "batch.weft.h"\n#endif\n\n'
        "bool BATCH(int seed, weft_queue *queue, const world *w)\n"
        f"{{\nswitch (seed) {{\n{cases}}}\nreturn false;\n}}\n"
    )


def helper(rng: Dice, name: str, callable_so_far: Scope) -> tuple[Node, Scope]:
    """A function of values and of the array `doubles`, and the way to call it."""
    own = Scope(["n"], ["x"]) | INPUTS | callable_so_far
    body = Body(rng, own, Scope(["nx"]))
    body.add_variables("h", 1)
    is_real = rng.random() < 0.6
    body.exits = ["return R;" if is_real else "return I;"]
    kind = rng.choice(["double", "float"] if is_real else ["int", "uint8_t", "long"])
    statements, result = body.block(3, 2), body.fill(body.exits[0])
    result.spare = None
    parameters = "const double *doubles, long i, long j, int nx, int n, double x"
    text = f"static {kind} {name}({parameters})\n{{\n@@@}}\n\n"
    call = [f"{name}(doubles, i, j, nx, I, R)"]
    node = Node(text, [sequence(body.declarations), statements, result])
    return node, Scope(real_calls=call) if is_real else Scope(integer_calls=call)


def results(body: Body, first_row: int) -> Node:
    rows = enumerate(body.results, first_row)
    return sequence([
        statement(f"{'reals' if is_real else 'wholes'}[{row} * SLOTS + slot] = {text};")
        for row, (text, is_real) in rows
    ])  # fmt: skip


def item_body(rng: Dice, features: list[Feature], shared: Scope, calls: Scope) -> Body:
    body = Body(rng, INPUTS | calls, ARGUMENTS | shared)
    for feature in features:
        body.add(feature)
    body.add_variables("v", 2)
    if rng.random() < 0.3:
        body.add(WALKER)
    body.changes += ["reals[slot] = R;", "wholes[slot] += (uint64_t)I;", "scale(&reals[slot], R);"]
    return body


def flat(rng: Dice, features: list[Feature], calls: Scope) -> Node:
    body = item_body(rng, features, Scope(["j"]), calls)
    body.exits = ["return;"]
    if rng.random() < 0.1:
        body.changes += ["s.scale = R;", "s.steps[I & 3] = I;"]
    statements = body.block(7, 3) if rng.is_large else body.block(2, 2)
    text = "const long slot = j * ROW + i + 3;\n@@@"
    return Node(text, [sequence(body.declarations), statements, results(body, 1)])


def phase(rng: Dice, features: list[Feature], calls: Scope) -> Node:
    """An item loop that writes its own element of one tile, and reads any of the other."""
    written, read = rng.sample(["near", "far"], 2)
    shared = Scope(["j", "g", "level"], ["mean"], real_loads=[f"{read}[I & 15]"])
    update = rng.choice([
        "count += (int8_t)I;", "low = weft_min(low, (double)R);", "order ^= (unsigned)I;",
        "order *= (unsigned)I | 1;",
    ])  # fmt: skip
    tile = Feature(
        reads=Scope(reals=[f"{written}[i]"], real_loads=[f"{read}[i + 1]", f"{read}[ROW - 1 - i]"]),
        changes=[f"{written}[i] = R;", f"{written}[i] += R;", f"scale({written} + i, R);", update],
    )
    body = item_body(rng, [*features, tile], shared, calls)
    body.exits = ["continue;"]
    if rng.random() < 0.1:
        body.changes.append("order = order * 31u + (unsigned)I;")
    head = rng.choice([
        "WEFT_FOR_ITEMS(i, 0, 33)", "WEFT_FOR_ITEMS(i, 1, nx - g)", "WEFT_FOR_ITEMS(i, 2, 2 + (level & 15))",
        "WEFT_FOR_ITEMS(y, 0, 3) WEFT_FOR_ITEMS(x, 0, 11)",
    ])  # fmt: skip
    index = "const int i = 11 * y + x;\n" if "(y" in head else ""
    text = f"{head} {{\n{index}const long slot = (2 * j + g) * ROW + i;\n@@@}}"
    statements = body.block(3, 2) if rng.is_large else body.block(2, 1)
    return statement(text, sequence(body.declarations), statements, results(body, 1))


GROUP_CODE = [
    "level = I;", "mean = R;", "near[I & 15] = R;", "level ^= count;", "mean += low;",
    "reals[SLOTS - 1 - 2 * j - g] += R;", "if (C) return;", "scale(&far[2], R);",
]  # fmt: skip


def grouped(rng: Dice, features: list[Feature], calls: Scope) -> Node:
    seen = Scope(
        ["g", "j", "level", "count", "order"], ["mean", "low"], [], ["near[I & 15]", "far[3]"]
    )
    group = Body(rng, Scope(), ARGUMENTS | seen)
    parts = []
    for _ in range(rng.randint(1, 3 if rng.is_large else 1)):
        part = statement("@@", phase(rng, features, calls), group.fill(rng.choice(GROUP_CODE), 2))
        wrapper = rng.choice(["", "", "if (C)", "for (int pass = 0; pass < 1 + (j & 1); pass++)"])
        opening = group.fill(wrapper + " {", 2)
        opening.spare = None
        parts.append(statement("@@}", opening, part))
    text = (
        f"double near[{rng.choice(['ROW', 'nx + 6'])}], far[ROW], mean = s.scale, low = 1e9;\n"
        "int level = s.count + j, count = 0;\nunsigned order = 1;\n"
        "WEFT_FOR_ITEMS(i, 0, ROW) { near[i] = doubles[i + g]; far[i] = doubles[j - i]; }\n@"
        "WEFT_FOR_ITEMS(i, 0, ROW) reals[(ROWS - 1) * SLOTS + (2 * j + g) * ROW + i] = near[i] - far[ROW - 1 - i];\n"
        "wholes[SLOTS - 1 - 2 * j - g] = level ^ count ^ order ^ bits_of(mean + low);\n"
    )
    return Node(text, [sequence(parts)])


def reroutings(seed: int, parameters: list[str]) -> tuple[str, str]:
    """Macros for around a body, with which it reaches some arrays as a whole program might."""
    rng = Dice(-seed - 1)
    if rng.random() < 0.75:
        return "", ""
    names = [name for name in (p.split("*")[-1] for p in parameters) if name in ROUTED]
    ways = {name: rng.choice(ROUTES).format(name) for name in names if rng.random() < 0.7}
    if rng.random() < 0.5:
        ways["nx"] = "world_nx"
    return (
        "".join(f"#define {name} ({way})\n" for name, way in ways.items()),
        "".join(f"\n#undef {name}" for name in ways),
    )


def make_kernel(seed: int) -> Kernel:
    rng = Dice(seed)
    helpers, calls = [], Scope()
    for k in range(rng.choice([0, 0, 1, 2] if rng.is_large else [0] * 7 + [1])):
        node, call = helper(rng, f"helper{seed}_{k}", calls)
        helpers.append(node)
        calls |= call
    optional = rng.sample(list(PARAMETERS), rng.randint(0, 5 if rng.is_large else 1))
    has_groups = rng.random() < 0.2
    parameters = ["const double *doubles", "double *reals", "uint64_t *wholes", *optional]
    features = [PARAMETERS[p] for p in optional]
    if not has_groups and rng.random() < 0.15:
        parameters.append("WEFT_PRODUCT double *growth")
        features.append(GROWTH)
    body = (grouped if has_groups else flat)(rng, features, calls)
    rows, definition = rng.choice(ROW_INDICES) if rng.random() < 0.15 else ("j", "")
    indices = ["g" if has_groups else "i", *rows.split()]
    signature = "".join(f"weft_index {name}, " for name in indices) + "int nx, settings s"
    defined, undefined = reroutings(seed, parameters)
    head = f"KERNEL void kernel{seed}({', '.join([signature, *parameters])})"
    text = f"@{head}\n{{\n{definition}{defined}@}}{undefined}"
    return Kernel(seed, has_groups, parameters, Node(text, [sequence(helpers), body]), len(indices))
