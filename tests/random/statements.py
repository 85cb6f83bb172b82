"""Random statements for one function or item loop, and the variables that they work on."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from expressions import INTEGER_TYPES, REAL_TYPES, Dice, Expressions, Scope
from tree import Node, sequence, statement


@dataclass
class Feature:
    """Something that a body may have: how it is declared, read, changed and finally seen."""

    declaration: str = ""
    reads: Scope = field(default_factory=Scope)
    changes: list[str] = field(default_factory=list)
    results: list[tuple[str, bool]] = field(default_factory=list)  # text, and whether it is real


LOCALS = [
    Feature(
        "cell c = {.x = R, .n = I, .s = {[1] = I}}, c2 = {I, R};",
        Scope(["c.n", "c.tag", "c.flag", "c2.s[1]"], ["c.x", "c2.x"], ["c.s[I & 1]"]),
        ["c.x = R;", "c.tag = I;", "c.flag = I;", "c2.s[2] = I;", "c2 = c;", "c = C ? c2 : c;",
         "c = blend(c, c2, R);", "c2 = (cell){.n = I, .x = R};", "scale(&c.x, R);"],
        [("c.x", True), ("c2.x", True), ("c.n ^ c.tag ^ c.flag ^ c2.s[1] ^ c2.s[2]", False)],
    ),
    Feature(
        "pun u = {.bits = I};",
        Scope(["u.bits"], ["number(u.real)"]),
        ["u.real = number(R);", "u.bits ^= I;", "u.bits = I;"],
        [("u.bits", False)],
    ),
    Feature(
        "double row[4] = {R, R};",
        Scope([], ["row[0]", "row[3]"], [], ["row[I & 3]", "total(row, 4)"]),
        ["row[1] = R;", "row[I & 3] += R;", "for (int q = 0; q < 4; q++) row[q] = row[3 - q] + R;",
         "memset(row, 0, sizeof row);", "scale(&row[2], R);", "memcpy(row, row + 2, 16);"],
        [("row[0] + row[1]", True), ("row[2] - row[3]", True)],
    ),
    Feature(
        "const int length = 1 + (unsigned)I % (unsigned)nx; long list[length], few[1 + (I & 3)];"
        " for (int q = 0; q < length; q++) list[q] = I; memset(few, 1, sizeof few);",
        Scope(["length", "list[0]", "list[length - 1]", "few[0]"], [], ["list[(unsigned)I % length]"]),
        ["list[(unsigned)I % length] = I;", "list[length / 2] ^= I;", "memset(list, 0, sizeof list);",
         "few[sizeof few / 8 - 1] = I;"],
        [("list[0] ^ list[length / 2] ^ list[length - 1] ^ few[0]", False)],
    ),
    Feature(
        "short table[2][3] = {{I, I}, {I}};",
        Scope(["table[1][0]"], [], ["table[I & 1][(unsigned)I % 3]"]),
        ["table[0][2] = I;", "table[I & 1][I & 1] ^= I;"],
        [("table[0][0] + table[0][1] + table[0][2] + table[1][1]", False)],
    ),
    Feature(
        "double a = R, b = R, *p = &a;",
        Scope([], ["a", "b", "*p"]),
        ["*p = R;", "p = &b;", "p = C ? &a : &b;", "scale(p, R);", "a = R;"],
        [("a", True), ("b", True)],
    ),
    # Each product has an operand from memory, since compilers round those of constants differently.
    Feature(
        "double _Complex z = PAIR(double, R, R); float _Complex w = PAIR(float, R, R);",
        Scope(["z == w", "!w"], ["__real__ z", "__imag__ z", "__imag__ w", "(float)w"]),
        ["z *= PAIR(double, doubles[S], R);", "z = PAIR(double, R, doubles[S]) / (C ? z : w);",
         "w *= PAIR(float, R, doubles[S]);", "w /= PAIR(float, doubles[S], R);", "z += R * w;",
         "z = R - ~z / R;", "w = C ? -z : R;", "__imag__ z = R;", "scale(&__real__ z, R);"],
        [("__real__ z + __imag__ w", True), ("__imag__ z - __real__ w", True)],
    ),
    Feature(
        "packed_bits f = {I, I, I};",
        Scope(["+f.low", "+f.middle", "+f.high"]),
        ["f.low = I;", "f.middle ^= I;", "f.high = I;"],
        [("f.low + f.middle + f.high", False)],
    ),
]  # fmt: skip

# In a form, B is a block, L one within a loop, K a new name and N a count of at most 7.
CONTROL_FORMS = [
    "if (C) {B}", "if (C) {B}", "if (C) {B} else {B}", "if (C) {B} else if (C) {B} else {B}",
    "for (int K = 0; K < N; K++) {L}", "for (int K = 0; K < 3; K++) {L}",
    "for (long K = 40; K > 0; K -= 1 + (I & 1)) {L}", "{ int K = N; while (K-- > 0 && C) {L} }",
    "{ int K = 0; do {L} while (++K < N); }", "for (int K = 0;; K++) { if (K > N) break; L }",
    "switch (I & 7) { case 0: {B} break; case 1: case 5: {B} default: {B} break; case 2: {B} }",
    "if (C) goto K; {B} K:;", "{ {B} if (C) { {B} goto K; } {B} } K:;",
]  # fmt: skip


class Body:
    """`varying` is what the body may read, and `uniform` the part of it that all items share."""

    def __init__(self, rng: Dice, varying: Scope, uniform: Scope) -> None:
        self.rng = rng
        self.scope = varying | uniform
        self.uniform = uniform
        self.declarations: list[Node] = []
        self.changes: list[str] = []
        self.uniform_changes: list[str] = []
        self.results: list[tuple[str, bool]] = []
        self.exits: list[str] = []

    def fill(self, form: str, depth: int = 3, uniform: bool = False) -> Node:
        scope = self.uniform if uniform else self.scope
        return Expressions(self.rng, scope).fill(form, depth, statement)

    def add(self, feature: Feature, uniform: bool = False) -> None:
        if feature.declaration:
            self.declarations.append(self.fill(feature.declaration, 1 + self.rng.is_large, uniform))
            self.declarations[-1].spare = None
        self.scope |= feature.reads
        self.changes += feature.changes
        self.results += feature.results
        if uniform:
            self.uniform |= feature.reads
            self.uniform_changes += feature.changes

    def add_variables(self, prefix: str, most_features: int) -> None:
        for k in range(self.rng.randint(2, 5 if self.rng.is_large else 2)):
            self.add(self.scalar(f"{prefix}{k}"), uniform=k == 0)
        most_features = most_features if self.rng.is_large else 1
        for feature in self.rng.sample(LOCALS, self.rng.randint(0, most_features)):
            self.add(feature)

    def scalar(self, name: str) -> Feature:
        if self.rng.random() < 0.5:
            kind = self.rng.choice(REAL_TYPES)
            changes = [f"{name} {op} R;" for op in ("=", "=", "+=", "*=", "-=")]
            changes += [f"{name} = I;", f"{name}++;", f"if (({name} = R) > 0 && C) {name} /= R;"]
            return Feature(f"{kind} {name} = R;", Scope([], [name]), changes, [(name, True)])
        kind = self.rng.choice(INTEGER_TYPES)
        changes = [f"{name} {op} I;" for op in ("=", "=", "^=", "|=", "&=")]
        changes += [f"{name} += (uint64_t)I;", f"{name} >>= I & 3;"]
        changes += [f"C ? (void)({name} = I, {name} ^= I) : (void)0;"]
        return Feature(f"{kind} {name} = I;", Scope([name]), changes, [(name, False)])

    def block(self, size: int, depth: int, in_loop: bool = False) -> Node:
        count = self.rng.randint(1, size)
        return sequence([self.statement(depth, in_loop) for _ in range(count)])

    def statement(self, depth: int, in_loop: bool) -> Node:
        roll, uniform = self.rng.random(), self.rng.random() < 0.25
        exits = ["break;", "continue;", *self.exits] if in_loop else self.exits
        if roll < 0.12 and exits:
            jump = self.fill(self.rng.choice(exits), 2)
            return self.around(
                "if (C) {B @}" if depth and roll < 0.04 else "if (C) {@}", jump, uniform
            )
        if roll < 0.45 and depth > 0:
            return self.control(self.rng.choice(CONTROL_FORMS), depth, in_loop, uniform)
        if uniform and self.uniform_changes:
            return self.fill(self.rng.choice(self.uniform_changes), 2, True)
        return self.fill(self.rng.choice(self.changes))

    def around(self, form: str, jump: Node, uniform: bool) -> Node:
        condition = Expressions(self.rng, self.uniform if uniform else self.scope).operand("C", 2)
        before = [self.block(1, 0)] if "B" in form else []
        return statement(form.replace("C", "@").replace("B", "@"), condition, *before, jump)

    def control(self, form: str, depth: int, in_loop: bool, uniform: bool) -> Node:
        name = f"k{self.rng.getrandbits(30)}"
        form = form.replace("N", "(int)(I & 7)").replace("K", name)
        outer = self.scope
        nodes = []
        for piece in re.split("([BL])", form):
            if piece == "L":
                self.scope = outer | Scope([name])
            if piece in ("B", "L"):
                nodes.append(
                    self.block(3 if self.rng.is_large else 2, depth - 1, in_loop or piece == "L")
                )
            else:
                nodes.append(self.fill(piece, 2, uniform))
                nodes[-1].spare = None
            self.scope = outer
        return statement("@", sequence(nodes))
