"""Writes a correct program with directives for each seed, in any language of languages.py.

Its result does not depend on the team: the terms of floating sums are whole numbers. Many of its
loops look independent further in than they are, or reuse a thread's memory, to tempt the compiler.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from languages import Language, Nest

REALS = ["a", "b", "c"]
WHOLES = ["k", "l"]


@dataclass
class Work:
    """A nest over j and, unless it has only `rows`, i."""

    items: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)  # before the inner loop
    is_ordered: bool = False  # along i
    private: list[str] = field(default_factory=list)
    clauses: list[str] = field(default_factory=list)
    needs_openmp: bool = False
    start: list[str] = field(default_factory=list)  # in each thread of a region
    end: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, seed: int, language: Language) -> None:
        self.random = random.Random(seed)
        self.say = language
        self.pick = self.random.choice

    def near(self, array: str) -> str:
        return self.say.at(array, *(f"{x} + ({self.random.randint(-2, 2)})" for x in "ji"))

    def real(self, sources: list[str], depth: int = 2) -> str:
        """At most as large as its sources, or 2."""
        say = self.say
        if not depth:
            return self.pick([self.near(self.pick(sources))] * 4 + ["s", say.real(0.375)])
        x, y = self.real(sources, depth - 1), self.real(sources, depth - 1)
        return self.pick(
            [
                f"(({x} + {y}) * {say.real(0.5)})",
                f"(({x} - {y}) * {say.real(0.3)})",
                f"({x} / ({say.real(1.5)} + {say.call('abs', y)}))",
                say.call("sqrt", say.call("abs", x)),
                say.call("max", x, y),
                f"blend({x}, {y})",
                say.choose(f"{x} < {y}", x, say.real(0.7)),
            ]
        )

    def whole(self, array: str, limit: int = 97) -> str:
        return self.say.remainder(f"{self.near(array)} + 3 * i + j", limit)

    def target(self) -> tuple[str, list[str]]:
        first, *rest = self.random.sample(REALS, 3)
        return first, rest

    # ---- Kinds of work ----

    def stencil(self) -> Work:
        to, sources = self.target()
        here = self.say.at(to, "j", "i")
        store = [self.say.set(here, f"({here} + t) * {self.say.real(0.5)}")]
        if self.random.random() < 0.3:
            store = self.say.when(f"{self.whole('k')} > 30", store)
        return Work([self.say.set("t", self.real(sources)), *store], private=["t"])

    def integers(self) -> Work:
        to, source = self.random.sample(WHOLES, 2)
        return Work([self.say.set(self.say.at(to, "j", "i"), self.whole(source))])

    def recurrence(self) -> Work:
        to, sources = self.target()
        other = self.say.at(to, "j", f"i + ({self.pick([-2, -1, 1])})")
        value = f"blend({other}, {self.real(sources, 1)})"
        return Work([self.say.set(self.say.at(to, "j", "i"), value)], is_ordered=True)

    def alias(self) -> Work:
        """`e` is `a` in some programs, and `b` in the others."""
        value = f"blend({self.say.at('e', 'j', 'i - 1')}, {self.near('c')})"
        return Work([self.say.set(self.say.at("a", "j", "i"), value)], is_ordered=True)

    def running_value(self) -> Work:
        to, sources = self.target()
        update = [self.say.set("t", f"blend(t, {self.real(sources, 1)})")]
        if self.random.random() < 0.5:
            update = self.say.when(
                f"{self.whole('k')} > 40", [self.say.set("t", self.near(sources[0]))]
            )
        items = [*update, self.say.set(self.say.at(to, "j", "i"), "t")]
        return Work(items, rows=[self.say.set("t", "s")], is_ordered=True, private=["t"])

    def halo(self) -> Work:
        to = self.pick(REALS)
        pairs = [("0", "3"), ("1", "2"), ("n + 2", "n + 1")]
        return Work(
            rows=[self.say.set(self.say.at(to, "j", x), self.say.at(to, "j", y)) for x, y in pairs]
        )

    def scratch(self) -> Work:
        say, (to, sources) = self.say, self.target()
        name = self.pick(["row", "own_row", "own_zeros", *say.heap_scratch])
        # No loop writes the ends of own_zeros.
        first, last = ("2", "n + 1") if name == "own_zeros" else ("1", "n + 2")
        value = f"blend({say.at(sources[0], 'j', 'i')}, {say.at(sources[1], 'j - 1', 'i')})"
        fill = say.count("i", first, last, [say.set(say.element(name, "i"), value)])
        used = f"blend({say.element(name, 'i - 1')}, {say.element(name, 'i + 1')})"
        work = Work([say.set(say.at(to, "j", "i"), used)], rows=fill)
        work.private, work.needs_openmp = ["row"] * (name == "row"), name != "row"
        if name in say.heap_scratch:
            work.start, work.end = say.allocate(name), say.free(name)
        return work

    def update(self) -> tuple[str, str, str]:
        say, term = self.say, self.whole(self.pick(WHOLES))
        return self.pick(
            [
                ("+", "total", f"total + {say.to_real(term)}"),
                ("+", "tally", f"tally + {term}"),
                ("max", "top", say.call("max", "top", self.near("a"))),
                ("min", "low", say.call("min", "low", self.near("b"))),
                (say.xor_clause, "bits", say.xor("bits", term)),
            ]
        )

    def reduction(self) -> Work:
        updates = {update[1]: update for update in (self.update(), self.update())}.values()
        items = [self.say.set(name, value) for _, name, value in updates]
        return Work(items, clauses=[f"reduction({op}:{name})" for op, name, _ in updates])

    def guarded(self) -> Work:
        _, name, value = self.update()
        return Work(self.say.critical([self.say.set(name, value)]), needs_openmp=True)

    def histogram(self) -> Work:
        place = self.say.element("bins", "m")
        update = [self.say.set(place, f"{place} + 1")]
        work = Work([self.say.set("m", self.whole("l", 8))], private=["m"], needs_openmp=True)
        if self.random.random() < 0.5:
            work.items += self.say.atomic(update)
        else:
            work.items += update
            work.clauses = ["reduction(+:bins)"]
        return work

    def by_hand(self) -> Work:
        say = self.say
        name = self.pick(["mine", "own_sum", say.element("parts", "omp_get_thread_num()")])
        work = Work([say.set(name, f"{name} + {say.to_real(self.whole('k'))}")], needs_openmp=True)
        work.start = [say.set(name, say.real(0))]
        work.end = self.pick([say.atomic, say.critical])([say.set("total", f"total + {name}")])
        return work

    def last_value(self) -> Work:
        work = self.stencil()
        work.items.append(self.say.set("last", "t"))
        work.clauses, work.needs_openmp = ["lastprivate(last)"], True
        return work

    # ---- Constructs ----

    def nest(self, work: Work) -> Nest:
        say = self.say
        steps = [1, 1, 1, -1, 2, -3]
        body = work.rows
        if work.items:
            body = body + say.loop("i", "2", "n + 1", self.pick(steps), work.items, self.random)
        lines = say.loop("j", "2", "h + 1", self.pick(steps), body, self.random)
        clauses = list(work.clauses)
        if not work.rows and not work.is_ordered and self.random.random() < 0.3:
            clauses.append("collapse(2)")
        else:
            work.private = [*work.private, "i"]
        return Nest(lines, clauses, work.private)

    def construct(self) -> list[str]:
        kinds = [self.stencil] * 4 + [self.reduction, self.scratch] * 2
        kinds += [self.integers, self.recurrence, self.alias, self.running_value, self.halo]
        kinds += [self.guarded, self.histogram, self.by_hand, self.last_value]
        work = self.pick(kinds)()
        if work.start or self.random.random() < 0.3:
            more = [
                self.pick([self.stencil, self.halo, self.reduction])()
                for _ in range(self.pick([0, 0, 1]))
            ]
            nests = [self.nest(each) for each in (work, *more)]
            return self.say.region(work.start, nests, work.end, self.random)
        directives = ["omp parallel for", "omp parallel for"]
        if not work.needs_openmp:
            directives += ["omp target teams distribute parallel for", "omp parallel loop"]
            directives += [
                "acc parallel loop",
                "acc kernels",
                *self.say.more_directives(work.clauses),
            ]
        return self.say.combined(self.pick(directives), self.nest(work), self.random)

    def host_step(self) -> list[str]:
        place = self.say.at(self.pick(REALS), "2", str(self.random.randint(0, 4)))
        return [self.pick([self.say.set("s", f"blend(s, {place})"), self.say.set(place, "s")])]

    def program(self, seed: int) -> str:
        body: list[str] = []
        for _ in range(self.random.randint(1, 3)):
            body += self.construct()
            if self.random.random() < 0.3:
                body += self.host_step()
        body = self.say.count("step", "1", str(self.random.randint(1, 3)), body)
        sizes = self.pick([1, 5, 33, 70]), self.pick([0, 1, 7, 19, 40])
        return self.say.program(seed, sizes, body, self.random)


def source_of(seeds: range, language: Language) -> str:
    return language.file(seeds, [Writer(seed, language).program(seed) for seed in seeds])
