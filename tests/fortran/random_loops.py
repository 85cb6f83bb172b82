"""Holds random Fortran programs to the rule for loops: random_loops.py [--devices ...] SEED COUNT

Each is correct by construction. A loop writes one array at its own subscripts, and reads others.
Floating sums take small whole numbers, so any order gives the plain build's bits.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "loops"))
import compare

LOOPS = 10
LEAST_SHARE = 0.8
# Each has the subscripts (0:n + 1, -1:m).
ARRAYS = ["explicit", "shaped", "heap", "view", "box%inner", "pooled", "automatic", "assumed"]

FRAME = """\
! flags: {flags} -fopenmp -fopenacc -ffree-line-length-none
module state
  implicit none
  integer, parameter :: rows = {n}, columns = {m}
  type holder
    integer :: shift
    real(8), allocatable :: inner(:, :)
  end type
  real(8), allocatable :: heap(:, :)
  real(8) :: gain = 0.3d0
contains
  elemental real(8) function bend(x, k)
    real(8), intent(in) :: x
    integer, intent(in), optional :: k
    bend = x*gain
    if (.not. present(k)) return
    if (k > 2) bend = bend - k
  end function

  subroutine show(a)
    real(8) :: a(:, :)
    integer(8) :: hash
    integer :: i, j
    hash = 0
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        hash = ieor(ishftc(hash, 7), transfer(a(i, j), hash))
      end do
    end do
    print *, hash
  end subroutine

  subroutine work(n, m, stride, explicit, shaped, view, box, assumed, total)
    integer :: n, m, stride, i, j, k, last, tally
    real(8) :: explicit(0:n + 1, -1:m), shaped(0:, -1:), assumed(0:n + 1, -1:*), total, most, t, row(0:n + 1)
    real(8), pointer :: view(:, :)
    type(holder) :: box
    real(8) :: automatic(0:n + 1, -1:m), pooled(0:rows + 1, -1:columns)
    common /pool/ pooled
    automatic = 2*explicit
    pooled = explicit - 5
    tally = 0; most = -1d3; last = 0
{loops}
  contains
    pure real(8) function nearby(p)
      integer, intent(in) :: p
      nearby = modulo(p*stride + n, 7)*gain
    end function
  end subroutine
end module

program random_loops
  use state
  implicit none
  real(8) :: explicit(0:rows + 1, -1:columns), assumed(0:rows + 1, -1:columns), total = 0
  real(8), target :: wide(2*rows + 4, columns + 2), back(rows + 2, 2*columns + 4)
  real(8), pointer :: view(:, :)
  type(holder) :: box
  integer :: i
  explicit = reshape([(modulo(i*i, 23) - 7.5d0, i = 1, size(explicit))], shape(explicit))
  wide = reshape([(modulo(7*i, 19)/3d0, i = 1, size(wide))], shape(wide))
  back = reshape([(modulo(5*i, 13) - 2d0, i = 1, size(back))], shape(back))
  assumed = explicit/7
  allocate (heap(0:rows + 1, -1:columns), box%inner(0:rows + 1, -1:columns))
  heap(:, :) = -explicit
  box%inner(:, :) = explicit**2
  box%shift = 1
  view(0:, -1:) => back(rows + 2:1:-1, ::2)
  call work(rows, columns, 2, explicit, wide(::2, :), view, box, assumed, total)
end program
"""


class Loop:
    def __init__(self, chance):
        self.chance = chance
        self.target = chance.choice(ARRAYS)
        self.sources = [each for each in ARRAYS if each != self.target]
        self.scalars = ["gain", "1.25d0", "dble(n)", "dble(i - j)"]

    def pick(self, *choices):
        return self.chance.choice(choices)

    def element(self):
        first = self.pick("i", "i", "i - 1", "i + box%shift", "n + 1 - i", "mod(i*i, n)")
        return f"{self.pick(*self.sources)}({first}, {self.pick('j', 'j', 'j - 1', 'm - j')})"

    def value(self, depth=3):
        if not depth or self.chance.random() < 0.2:
            return self.pick(self.element(), self.element(), self.pick(*self.scalars))
        a, b = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            f"({a} {self.pick('+', '-', '*')} {b})",
            f"({a}/(1 + abs({b})))",
            f"{self.pick('min', 'max')}({a} + 0d0, {b} + 0d0)",
            f"{self.pick('mod', 'modulo', 'sign')}({a}, 2.5d0)",
            f"(mod({a}, 3d0)**{self.pick('2', '3', '6', 'mod(i, 4)')})",
            f"merge({a}, {b}, {self.test()})",
            f"bend({a}{self.pick('', ', j', ', stride')})",
            f"nearby({self.pick('i', 'j', 'i + j')})",
            f"sum({self.pick(*self.sources)}(i - 1:i + 1, j))",
        )

    def test(self):
        return self.pick(f"{self.element()} > 1", "mod(i + j, 3) == 0", "i < j .or. j == 2")

    def span(self, end, mark):
        parts = self.pick(("1", end), ("1", end), (end, "1", "-1"), ("2", end, "3"))
        parts = self.pick(parts, parts, ("1", end, "stride"), (end, "2", "-2"))
        return mark.join(parts)

    def body(self, reduces):
        lines = [f"t = {self.value()}"]
        self.scalars.append("t")
        if self.chance.random() < 0.3:
            lines += [f"do k = {self.span('j', ', ')}", f"t = t + {self.value(1)}/k"]
            lines += [self.pick("", "if (t > 9) exit"), "end do"]
        if self.chance.random() < 0.3:
            lines.append(f"if ({self.test()}) cycle")
        lines.append(f"{self.target}(i, j) = mod({self.value()}, 50d0)")
        if reduces:
            lines += ["total = total + anint(mod(t, 9d0))", "most = max(most, t + 0d0)"]
            lines.append(f"if ({self.test()}) tally = tally + j")
        return lines

    def nest(self, reduces):
        heads = [f"do j = {self.span('m', ', ')}", f"do i = {self.span('n', ', ')}"]
        return [*heads, *self.body(reduces), "end do", "end do"]

    def marked(self):
        reduces = self.chance.random() < 0.4
        sums = " reduction(+:total, tally) reduction(max:most)" * reduces
        own = f"private(t, k, i){sums}"
        collapse = self.pick("", " collapse(2)")
        before, after = self.pick(
            ([f"!$omp parallel do {own}{collapse}"], []),
            ([f"!$omp parallel do private(t, k) lastprivate(j){sums}"], ["last = j"]),
            (["!$omp parallel", f"!$omp do {own}{collapse}"], ["!$omp end parallel"]),
            (["!$omp parallel private(t)", f"!$omp do{sums}"], ["!$omp end parallel"]),
            ([f"!$omp target teams distribute parallel do {own}{collapse}"], []),
            ([f"!$acc parallel loop{sums}{collapse}"], []),
            (["!$acc kernels"], ["!$acc end kernels"]),
        )
        nest = self.nest(reduces)
        is_mapped = "!$acc" in before[0] or "target" in before[0]
        if is_mapped and any("assumed" in line for line in nest):  # it has no size to map
            return Loop(self.chance).lines()
        return [*before, *nest, *after]

    def with_scratch(self):
        fill = f"row(:) = {self.pick(*self.sources)}(0:n + 1, j)*j"
        use = f"{self.target}(1:n, j) = mod(row(0:n - 1) - row(2:), 50d0)"
        return ["!$omp parallel do private(row)", "do j = 1, m", fill, use, "end do"]

    def concurrent(self):
        indices = [f"i = {self.span('n', ':')}", f"j = {self.span('m', ':')}"]
        self.chance.shuffle(indices)
        mask = self.pick("", "", f", {self.test()}")
        return [f"do concurrent ({', '.join(indices)}{mask})", *self.body(False), "end do"]

    def array_statement(self):
        a, b = (f"{self.pick(*self.sources)}({self.pick('1:n', 'n:1:-1')}, 1:m)" for _ in "ab")
        target = f"{self.target}(1:n, 0:m - 1)"
        return self.pick(
            [f"{target} = bend({a}) - {b}"],
            [f"where ({a} > {b}) {target} = {a}/3"],
            ["!$omp parallel workshare", f"{target} = {a} + {b}", "!$omp end parallel workshare"],
            [f"total = total + sum(anint({a}))", f"most = maxval({b} + 0d0, {a} > 0)"],
        )

    def lines(self):
        forms = (
            [self.marked] * 5 + [self.concurrent] * 2 + [self.with_scratch, self.array_statement]
        )
        return self.pick(*forms)()


def program(seed):
    chance = random.Random(seed)
    lines = []
    for _ in range(LOOPS):
        lines += Loop(chance).lines()
        lines += [f"call show({each}(0:n + 1, -1:m))" for each in ARRAYS]
        lines.append("print *, total, most, tally, last")
    return FRAME.format(
        flags=chance.choice(["-O0", "-O2", "-O3"]),
        n=chance.randint(5, 40),
        m=chance.randint(3, 12),
        loops="\n".join(f"    {line}" for line in lines if line),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--devices", type=lambda text: text.split(","), default=["openmp"])
    parser.add_argument("--keep", type=Path, help="a folder for the programs that fail")
    parser.set_defaults(compiler="cc")
    options = parser.parse_args()
    failures, rows = 0, []
    for seed in range(options.seed, options.seed + options.count):
        with tempfile.TemporaryDirectory() as scratch:
            source, folder = Path(scratch) / f"random_{seed}.f90", Path(scratch) / "build"
            source.write_text(program(seed))
            folder.mkdir()
            try:
                faults = compare.faults_of(source, folder, options)
                rows += (folder / "report").read_text().splitlines()
            except compare.Failure as failure:
                faults = [str(failure)]
            print(*faults, f"{'FAILED' if faults else 'ok':8}seed {seed}", sep="\n", flush=True)
            failures += bool(faults)
            if faults and options.keep:
                (options.keep / source.name).write_text(source.read_text())
    hosts = [row for row in rows if "\thost\t" in row]
    print(*hosts, f"{len(rows) - len(hosts)} of {len(rows)} loops are kernels", sep="\n")
    return 1 if failures or len(hosts) > (1 - LEAST_SHARE) * len(rows) else 0


if __name__ == "__main__":
    sys.exit(main())
