"""How programs.py says things in C and in Fortran. Arrays have h rows of n, and a halo of two."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from random import Random
from typing import ClassVar

ARRAYS = ["a", "b", "c"]
SHARED = "total, tally, top, low, bits"


@dataclass
class Nest:
    lines: list[str]
    clauses: list[str]
    private: list[str]

    def all_clauses(self) -> str:
        private = [f"private({', '.join(self.private)})"] if self.private else []
        return " ".join(self.clauses + private)


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


class Language:
    sentinel: str
    heap_scratch: ClassVar[list[str]] = ["heap_row"]

    def atomic(self, lines: list[str]) -> list[str]:
        return [f"{self.sentinel}omp atomic", *lines]

    def region(self, start: list[str], nests: list[Nest], end: list[str], r: Random) -> list[str]:
        lines = list(start)
        for nest in nests:
            # What is private to the region is carried from one loop to the next.
            own = nest if r.random() < 0.5 else Nest(nest.lines, nest.clauses, [])
            schedule = r.choice(
                ["", "", "schedule(static)", "schedule(dynamic)", "schedule(static, 2)"]
            )
            lines += self.shared_loop(f"{own.all_clauses()} {schedule}", nest.lines)
            if r.random() < 0.2:
                lines += self.block("single", [self.set("tally", "tally + 1")])
        return self.block("parallel private(i, j, m, t, row, mine, heap_row)", lines + end)

    def critical(self, lines: list[str]) -> list[str]:
        return self.block("critical", lines)


class C(Language):
    suffix, compiler, sentinel = "c", "gcc", "#pragma "
    xor_clause = "^"

    def real(self, value: float) -> str:
        return repr(float(value))

    def to_real(self, x: str) -> str:
        return f"(double){x}"

    def call(self, name: str, *operands: str) -> str:
        return f"{'f' * (name != 'sqrt')}{name}({', '.join(operands)})"

    def choose(self, condition: str, yes: str, no: str) -> str:
        return f"({condition} ? {yes} : {no})"

    def remainder(self, x: str, limit: int) -> str:
        return f"(({x}) % {limit})"

    def xor(self, x: str, y: str) -> str:
        return f"{x} ^ {y}"

    def at(self, array: str, j: str, i: str) -> str:
        return f"AT({array}, {j}, {i})"

    def element(self, array: str, i: str) -> str:
        return f"{array}[{i}]"

    def set(self, target: str, value: str) -> str:
        return f"{target} = {value};"

    def when(self, condition: str, lines: list[str]) -> list[str]:
        return [f"if ({condition}) {{", *indented(lines), "}"]

    def allocate(self, name: str) -> list[str]:
        return [f"{name} = malloc((n + 4) * sizeof(double));"]

    def free(self, name: str) -> list[str]:
        return [f"free({name});"]

    def count(self, x: str, first: str, last: str, lines: list[str]) -> list[str]:
        return [f"for ({x} = {first}; {x} <= {last}; {x}++) {{", *indented(lines), "}"]

    def loop(
        self, x: str, low: str, high: str, step: int, lines: list[str], r: Random
    ) -> list[str]:
        if step > 0:
            tests = [f"{x} <= {high}", f"{x} < {high} + 1", f"{high} >= {x}"]
        else:
            tests = [f"{x} >= {low}", f"{x} > {low} - 1"]
        steps = [f"{x} += {step}", f"{x} = {x} + ({step})", f"{x} -= {-step}"]
        steps += {1: [f"{x}++"] * 4, -1: [f"--{x}"]}.get(step, [])
        head = f"for ({x} = {low if step > 0 else high}; {r.choice(tests)}; {r.choice(steps)})"
        return [f"{head} {{", *indented(lines), "}"]

    def block(self, directive: str, lines: list[str]) -> list[str]:
        return [f"#pragma omp {directive}", "{", *indented(lines), "}"]

    def shared_loop(self, clauses: str, lines: list[str]) -> list[str]:
        return [f"#pragma omp for {clauses}", *lines]

    def more_directives(self, clauses: list[str]) -> list[str]:
        return []

    def combined(self, directive: str, nest: Nest, r: Random) -> list[str]:
        if directive == "acc kernels":
            return ["#pragma acc kernels", *nest.lines]
        text = f"{directive} {nest.all_clauses()}"
        return [f'_Pragma("{text}")' if r.random() < 0.2 else f"#pragma {text}", *nest.lines]

    def storage(self, seed: int, n: int, h: int, r: Random) -> tuple[str, str, str]:
        """AT, what stands before the function, and its declarations."""
        types = dict.fromkeys(ARRAYS, "double") | dict.fromkeys("kl", "int")
        alias, shape = r.choice("ab"), f"[{h + 4}][{n + 4}]"
        kind = r.choice(["flat", "rows", "static", "stack", "struct", "table"])

        def each(form: str) -> str:
            return " ".join(form.format(x=x, t=t) for x, t in types.items())

        block = "keep(calloc((h + 4) * (n + 4), sizeof({t})))"
        if kind == "flat":
            own = each("{t} *{x} = " + block + ";") + f" double *e = {alias};"
            return "x[(j) * (n + 4) + (i)]", "", own
        if kind == "rows":
            own = each("{t} (*{x})[n + 4] = " + block + ";") + f" double (*e)[n + 4] = {alias};"
            return "x[j][i]", "", own
        if kind == "stack":
            own = each("{t} {x}" + shape + ";") + f" double (*e)[{n + 4}] = {alias};"
            return "x[j][i]", "", own
        if kind == "static":
            before = each("static {t} {x}" + f"{seed}{shape};")
            return f"x##{seed}[j][i]", f"{before} double (*e{seed})[{n + 4}] = {alias}{seed};", ""
        if kind == "struct":
            own = "struct mesh *mesh = keep(malloc(sizeof *mesh)); mesh->pitch = n + 4; "
            own += each("mesh->{x} = " + block + ";") + f" mesh->e = mesh->{alias};"
            return "mesh->x[(j) * mesh->pitch + (i)]", "", own
        own = each("{t} **{x} = table(h + 4, (n + 4) * sizeof({t}));") + f" double **e = {alias};"
        return "x[j][i]", "", own

    def program(self, seed: int, sizes: tuple[int, int], body: list[str], r: Random) -> str:
        at, before, own = self.storage(seed, *sizes, r)
        counter = r.choice(["int", "int", "long"])
        return f"""
#undef AT
#define AT(x, j, i) {at}
{before}
void program{seed}(int n, int h) /* {sizes[0]}, {sizes[1]} */
{{
  {own}
  {counter} i, j;
  int m, step, tally = 5, bits = 9, bins[8] = {{0}};
  double s = 0.25, t, mine, total = 3, top = -9, low = 9, last = 0, row[80], parts[64], *heap_row;
  #pragma omp parallel
  memset(own_zeros, 0, sizeof own_zeros);
  EACH {{ FILL(a, 7); FILL(b, 11); FILL(c, 13); AT(k, j, i) = i * j % 31; AT(l, j, i) = i + j; }}
{chr(10).join(indented(body))}
  unsigned long sum = 0;
  EACH {{ MIX(AT(a, j, i)); MIX(AT(b, j, i)); MIX(AT(c, j, i)); MIX(AT(k, j, i)); MIX(AT(l, j, i)); }}
  for (m = 0; m < 8; m++) MIX(bins[m]);
  printf("{seed} %lx %a %a %d %a %a %d %a\\n", sum, s, {SHARED}, h ? last : 0);
}}
void run{seed}(void) {{ program{seed}({sizes[0]}, {sizes[1]}); }}
"""

    def file(self, seeds: range, programs: list[str]) -> str:
        calls = " ".join(f"run{seed}();" for seed in seeds)
        return f"""#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define EACH for (j = 0; j < h + 4; j++) for (i = 0; i < n + 4; i++)
#define FILL(x, p) AT(x, j, i) = (double)((i * p + j * 5) % 17) / 9 - 1
#define MIX(x) do {{ double d = x; unsigned long u; memcpy(&u, &d, 8); sum = sum * 31 + u; }} while (0)
struct mesh {{ FILE *log; int pitch, *k, *l; double *a, *b, *c, *e; }};
double own_row[80], own_zeros[80], own_sum;
#pragma omp threadprivate(own_row, own_zeros, own_sum)
static void *keep(void *block) {{ if (!block) abort(); return block; }}
static void *table(int rows, size_t bytes)
{{
  void **all = keep(malloc(rows * sizeof *all));
  while (rows--) all[rows] = keep(malloc(bytes));
  return all;
}}
#pragma acc routine seq
static double blend(double x, double y) {{ return 0.6 * x + 0.4 * y; }}
{"".join(programs)}
int main(void) {{ {calls} }}
"""


class Fortran(Language):
    suffix, compiler, sentinel = "f90", "gfortran", "!$"
    xor_clause = "ieor"

    def real(self, value: float) -> str:
        return f"{float(value)}d0"

    def to_real(self, x: str) -> str:
        return f"dble({x})"

    def call(self, name: str, *operands: str) -> str:
        return f"{name}({', '.join(operands)})"

    def choose(self, condition: str, yes: str, no: str) -> str:
        return f"merge({yes}, {no}, {condition})"

    def remainder(self, x: str, limit: int) -> str:
        return f"mod({x}, {limit})"

    def xor(self, x: str, y: str) -> str:
        return f"ieor({x}, {y})"

    def at(self, array: str, j: str, i: str) -> str:
        return f"@{array}({i}, {j})"

    def element(self, array: str, i: str) -> str:
        return f"{array}({i})"

    def set(self, target: str, value: str) -> str:
        return f"{target} = {value}"

    def when(self, condition: str, lines: list[str]) -> list[str]:
        return [f"if ({condition}) then", *indented(lines), "end if"]

    def allocate(self, name: str) -> list[str]:
        return [f"allocate({name}(0:n + 3))"]

    def free(self, name: str) -> list[str]:
        return [f"deallocate({name})"]

    def count(self, x: str, first: str, last: str, lines: list[str]) -> list[str]:
        return [f"do {x} = {first}, {last}", *indented(lines), "end do"]

    def loop(
        self, x: str, low: str, high: str, step: int, lines: list[str], r: Random
    ) -> list[str]:
        ends = (low, high) if step > 0 else (high, low)
        return self.count(x, ends[0], ends[1] + f", {step}" * (step != 1), lines)

    def block(self, directive: str, lines: list[str]) -> list[str]:
        return [f"!$omp {directive}", *indented(lines), f"!$omp end {directive.split()[0]}"]

    def shared_loop(self, clauses: str, lines: list[str]) -> list[str]:
        return [f"!$omp do {clauses}", *lines]

    def more_directives(self, clauses: list[str]) -> list[str]:
        return [] if clauses else ["do concurrent"] * 2

    def combined(self, directive: str, nest: Nest, r: Random) -> list[str]:
        if directive == "do concurrent":
            bounds = nest.lines[0].removeprefix("do j = ").replace(", ", ":")
            return [f"do concurrent (j = {bounds})", *nest.lines[1:]]
        if directive == "acc kernels":
            return ["!$acc kernels", *nest.lines, "!$acc end kernels"]
        return [f"!${directive.replace(' for', ' do')} {nest.all_clauses()}", *nest.lines]

    def program(self, seed: int, sizes: tuple[int, int], body: list[str], r: Random) -> str:
        kind = r.choice(["allocatable", "explicit", "assumed", "strided", "derived"])
        whole, step = "(0:n + 3, 0:h + 3)", 1 + (kind == "strided")
        given = ", ".join(f"g%{x}" + "(::2, :)" * (kind == "strided") for x in "abckl")
        shape = whole if kind == "explicit" else "(0:, 0:)"
        if kind == "allocatable":
            shape = "(:, :)"
        more = ", allocatable" * (kind == "allocatable")
        prefix = "g%" * (kind == "derived")
        dummies = "g" if prefix else "a, b, c, k, l"
        declared = (
            "type(mesh), target :: g"
            if prefix
            else f"real(8), target{more} :: a{shape}, b{shape}, c{shape}\n  integer{more} :: k{shape}, l{shape}"
        )
        room = f"(0:{step} * (n + 4) - 1, 0:h + 3)"
        text = f"""
subroutine program{seed}(n, h, {dummies})
  integer :: n, h, i, j, m, step, tally, bits, bins(0:7)
  {declared}
  real(8) :: s, t, mine, total, top, low, last, row(0:79), parts(0:63)
  real(8), pointer :: e(:, :)
  real(8), allocatable :: heap_row(:)
  e(0:, 0:) => @{r.choice("ab")}
  tally = 5; bits = 9; bins = 0; s = 0.25d0; total = 3; top = -9; low = 9; last = 0
  !$omp parallel
  call clear_zeros
  !$omp end parallel
  call fill(@a, @b, @c, @k, @l)
{chr(10).join(indented(body))}
  if (h == 0) last = 0
  print '(i0, *(1x, z0))', {seed}, mix(@a), mix(@b), mix(@c), mix(dble(@k)), mix(dble(@l)), bins, s, {SHARED}, last
end subroutine
subroutine run{seed}
  type(mesh), target :: g
  integer, parameter :: n = {sizes[0]}, h = {sizes[1]}
  allocate({", ".join(f"g%{x}{room}" for x in "abckl")})
  call program{seed}(n, h, {"g" if prefix else given})
end subroutine
"""
        return text.replace("@e", "e").replace("@", prefix)

    def file(self, seeds: range, programs: list[str]) -> str:
        text = f"""module programs
use omp_lib
implicit none
type mesh
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer, allocatable :: k(:, :), l(:, :)
end type
real(8) :: own_row(0:79) = 0, own_zeros(0:79) = 0, own_sum
!$omp threadprivate(own_row, own_zeros, own_sum)
contains
pure real(8) function blend(x, y)
  !$acc routine seq
  real(8), intent(in) :: x, y
  blend = 0.6d0 * x + 0.4d0 * y
end function
subroutine clear_zeros
  own_zeros = 0
end subroutine
subroutine fill(a, b, c, k, l)
  real(8) :: a(:, :), b(:, :), c(:, :)
  integer :: k(:, :), l(:, :), i, j
  do j = 1, size(a, 2)
    do i = 1, size(a, 1)
      a(i, j) = mod(i * 7 + j * 5, 17) / 9d0 - 1
      b(i, j) = mod(i * 11 + j * 5, 17) / 9d0 - 1
      c(i, j) = mod(i * 13 + j * 5, 17) / 9d0 - 1
      k(i, j) = mod(i * j, 31)
      l(i, j) = i + j
    end do
  end do
end subroutine
integer(8) function mix(x)
  real(8) :: x(:, :)
  integer :: i, j
  mix = 0
  do j = 1, size(x, 2)
    do i = 1, size(x, 1)
      mix = ieor(ishftc(mix, 7), transfer(x(i, j), mix))
    end do
  end do
end function
{"".join(programs)}
end module
use programs
{chr(10).join(f"call run{seed}" for seed in seeds)}
end
"""
        lines = [
            line if "!$" in line else " &\n".join(textwrap.wrap(line, 120, break_on_hyphens=False))
            for line in text.splitlines()
        ]
        return "\n".join(lines) + "\n"


LANGUAGES = {"c": C(), "fortran": Fortran()}
