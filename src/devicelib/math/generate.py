#!/usr/bin/python3
"""Writes the maths library's tables and coefficients: constants_*.h, beside this script.

Every polynomial is a Taylor series, economised for erfc, and cut where the next term is far below
the rounding errors of those before it. With --check it writes nothing, and fails if a file is out
of date.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp

Real = Any  # mpmath has no annotations
mp.prec = 1500
LIMBS = 8
HEAD = "/* Written by generate.py. */\n// clang-format off\n"


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +mp.mpf(x)


@dataclass(frozen=True)
class Format:
    name: str
    scalar: str
    width: int
    precision: int
    bias: int
    suffix: str
    erf_terms: int
    turn_shift: int

    def by_type(self, for_float: int, for_double: int) -> int:
        return for_float if self.width == 32 else for_double

    def literal(self, x: Real) -> str:
        value = float(rounded(x, self.precision))
        if abs(value) < 2.0 ** (1 - self.bias):
            return "0"
        digits, exponent = value.hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{int(exponent)}{self.suffix}"

    def split(self, x: Real, parts: int = 2) -> list[Real]:
        """Numbers of this format, each the nearest to what those before it leave of x."""
        first = rounded(x, self.precision)
        return [first] + (self.split(x - first, parts - 1) if parts > 1 else [])

    def define(self, name: str, x: Real) -> str:
        return f"#define {name} ({self.literal(x)})\n"

    def define_parts(self, name: str, parts: list[Real]) -> str:
        return "".join(self.define(f"{name}_{k + 1}", x) for k, x in enumerate(parts))

    def table(self, name: str, comment: str, rows: Iterable[list[Real]]) -> str:
        numbers = [self.literal(x) + "," for row in rows for x in row]
        return array("scalar", name, comment, numbers, self.by_type(6, 4))

    def polynomial(self, name: str, term: Callable[[int], Real], count: int) -> str:
        steps = [f"    real sum = all({self.literal(term(count - 1))});\n"]
        for k in reversed(range(count - 1)):
            steps.append(f"    sum = mad(sum, x, all({self.literal(term(k))}));\n")
        return f"\nWEFT_MATH_INLINE real {name}(real x)\n{{\n{''.join(steps)}    return sum;\n}}\n"


def array(element: str, name: str, comment: str, numbers: list[str], each_line: int) -> str:
    lines = [" ".join(numbers[k : k + each_line]) for k in range(0, len(numbers), each_line)]
    body = "".join(f"    {line}\n" for line in lines)
    return f"\n/* {comment} */\nWEFT_MATH_TABLE {element} {name}[{len(numbers)}] = {{\n{body}}};\n"


def log_row(f: Format, row: int) -> list[Real]:
    """Rows are 256 to a binade, and 1 is in the middle of row 106."""

    def mantissa(position: Real) -> Real:
        return 1 + position / (256 if position >= 0 else 512)

    low, middle, high = (mantissa(row - 106 + mp.mpf(k) / 2) for k in (-1, 0, 1))
    inverse = mp.mpf(1) if row in (105, 106) else rounded(1 / middle, 9)
    reach = max(abs(low * inverse - 1), abs(high * inverse - 1))
    assert reach < 2**-8, "m * inverse - 1 must be exact"
    assert inverse == 1 or abs(mp.log(inverse)) > reach * 1.01, "the sum must be ordered"
    return f.split(-mp.log(inverse)) + [inverse, 0]


def economised(series: list[Real], reach: Real, count: int) -> list[Real]:
    """Cuts a series on [-reach, reach] to `count` terms, by taking away Chebyshev polynomials."""
    chebyshev = [[1], [0, 1]]
    while len(chebyshev) < len(series):
        twice = [0] + [2 * c for c in chebyshev[-1]]
        chebyshev.append([a - b for a, b in zip(twice, chebyshev[-2] + [0, 0], strict=True)])
    for n in reversed(range(count, len(series))):
        share = series[n] / chebyshev[n][n]
        series = [series[k] - share * chebyshev[n][k] * reach ** (n - k) for k in range(n)]
    return series


def erf_rows(f: Format) -> Iterable[list[Real]]:
    def row(terms: list[Real]) -> list[Real]:
        pairs = [part for term in terms[:4] for part in f.split(term)]
        return pairs + terms[4:] + [f.split(term)[1] for term in terms[4:6]]

    count, slope = f.erf_terms, 2 / mp.sqrt(mp.pi)
    yield row([slope * (-1) ** n / (mp.factorial(n) * (2 * n + 1)) for n in range(count)])
    for k in range(4, f.by_type(54, 77)):
        x = 2 ** (k // 16) * (1 + (k % 16 + mp.mpf(0.5)) / 16) - 1
        terms = [mp.erfc(x) * mp.exp(x * x)]
        terms.append(2 * x * terms[0] - slope)
        for n in range(1, count + 8):
            terms.append(2 * (x * terms[n] + terms[n - 1]) / (n + 1))
        yield row(economised(terms, mp.ldexp(1, k // 16 - 5), count))


def turn_rows(f: Format) -> Iterable[list[Real]]:
    for power in range(0, f.bias - f.precision + 2, 1 << f.turn_shift):
        yield f.split(mp.frac(2**power / (2 * mp.pi)), 3) + [0]


def stirling(k: int) -> Real:
    return mp.bernoulli(2 * k) / (2 * k * (2 * k - 1))


def format_file(f: Format) -> str:
    text = HEAD + f"typedef {f.scalar} scalar;\ntypedef uint{f.width}_t scalar_word;\n"
    text += f"#define WIDTH {f.width}\n#define PRECISION {f.precision}\n#define BIAS {f.bias}\n"
    text += f"#define ERF_COLUMNS {f.erf_terms + 6}\n#define TURN_SHIFT {f.turn_shift}\n"
    for name, x in {
        "UNIT": mp.ldexp(1, -f.precision),
        "ROUNDER": mp.ldexp(3, f.precision - 2),
        "SPLITTER": 2 ** ((f.precision + 1) // 2) + 1,
        "LEAST_NORMAL": mp.ldexp(1, 1 - f.bias),
        "GREATEST_POWER": mp.ldexp(1, f.bias),
        "SMALL": mp.ldexp(1, f.by_type(-60, -900)),
        "EXP_NORMAL": f.by_type(87, 708),
        "EXP_ZERO": f.by_type(-104, -746),
        "EXP_INFINITE": f.by_type(89, 710),
        "EXP_MODERATE": f.by_type(70, 660),
        "TRIG_NEAR": f.by_type(64, 2**24),
        "ERFC_NORMAL": f.by_type(9, 26),
        "ERFC_ZERO": f.by_type(11, 28),
    }.items():
        text += f.define(name, x)
    for name, x in {
        "LN2": mp.ln2,
        "LN10": mp.ln10,
        "LOG2_E": 1 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "THIRD": mp.mpf(1) / 3,
        "SIXTH": mp.mpf(1) / 6,
        "LN_ROOT_TURN": mp.log(2 * mp.pi) / 2,
    }.items():
        text += f.define_parts(name, f.split(x))
    text += f.define_parts("PI", f.split(mp.pi, 3)) + f.define("INVERSE_PI", 1 / mp.pi)
    short = rounded(mp.ln2, f.precision - f.by_type(8, 11))
    text += f.define_parts("SHORT_LN2", [short, mp.ln2 - short])
    text += f.table("exp_table", "2^(j/256)", (f.split(2 ** (mp.mpf(j) / 256)) for j in range(256)))
    text += f.table("log_table", "-log c, c and a gap", (log_row(f, j) for j in range(256)))
    text += f.table(
        "sin_table", "sin(j pi/512)", (f.split(mp.sinpi(mp.mpf(j) / 512)) for j in range(768))
    )
    text += f.table(
        "atan_table", "atan(j/256)", (f.split(mp.atan(mp.mpf(j) / 256)) for j in range(257))
    )
    text += f.table("power_turn_table", "The fraction of a turn in a power of two", turn_rows(f))
    return text + f.table(
        "erf_table", "Series of erf(x)/x in x^2, then of erfc(x) exp(x^2)", erf_rows(f)
    )


def polynomials(f: Format) -> str:
    one = mp.mpf(1)
    series: list[tuple[str, Callable[[int], Real], int]] = [
        ("exp_from_2", lambda k: 1 / mp.factorial(k + 2), f.by_type(3, 5)),
        ("exp_from_3", lambda k: 1 / mp.factorial(k + 3), f.by_type(2, 5)),
        ("log_from_3", lambda k: (-one) ** k / (k + 3), f.by_type(3, 7)),
        ("sin_from_3", lambda k: -((-1) ** k) / mp.factorial(2 * k + 3), f.by_type(2, 3)),
        ("cos_from_2", lambda k: -((-1) ** k) / mp.factorial(2 * k + 2), f.by_type(2, 3)),
        ("atan_from_3", lambda k: -((-one) ** k) / (2 * k + 3), f.by_type(2, 3)),
        ("exp_from_4", lambda k: 1 / mp.factorial(k + 4), f.by_type(2, 5)),
        ("log_from_5", lambda k: (-one) ** k / (k + 5), f.by_type(2, 7)),
        ("sin_from_5", lambda k: (-1) ** k / mp.factorial(2 * k + 5), f.by_type(2, 3)),
        ("cos_from_4", lambda k: (-1) ** k / mp.factorial(2 * k + 4), f.by_type(2, 3)),
        ("atan_from_5", lambda k: (-one) ** k / (2 * k + 5), f.by_type(2, 3)),
        ("stirling_from_3", lambda k: stirling(k + 2), f.by_type(5, 12)),
    ]
    return "".join(f.polynomial(*each) for each in series)


def limbs(fraction: Real, count: int) -> list[str]:
    whole = int(mp.floor(mp.ldexp(fraction, 32 * count)))
    return [f"0x{whole >> 32 * k & 0xFFFFFFFF:08x}," for k in reversed(range(count))]


def shared_file() -> str:
    named = {
        "WIDE_LN2": mp.ln2,
        "WIDE_LN10": mp.ln10,
        "WIDE_PI": mp.pi,
        "WIDE_ERF_SLOPE": 2 / mp.sqrt(mp.pi),
        "WIDE_LN_ROOT_TURN": mp.log(2 * mp.pi) / 2,
        "WIDE_STIRLING": stirling(1),
    }
    numbers: list[str] = []
    for x in list(named.values()) + [stirling(k) for k in range(2, 21)]:
        fraction, exponent = mp.frexp(abs(x))
        numbers += [f"{exponent + 64},"] + limbs(fraction, LIMBS)
    text = HEAD + f"#if WIDTH == 32{polynomials(FLOAT)}#else{polynomials(DOUBLE)}#endif\n\n"
    text += f"enum {{ {', '.join(named)} }};\n"
    text += array("uint32_t", "wide_table", "Magnitudes: 64 + exponent, and limbs", numbers, 9)
    return text + array("uint32_t", "turn_table", "1/(2 pi)", limbs(1 / (2 * mp.pi), 44), 8)


FLOAT = Format("f32", "float", 32, 24, 127, "F", erf_terms=8, turn_shift=2)
DOUBLE = Format("f64", "double", 64, 53, 1023, "", erf_terms=14, turn_shift=4)


def main() -> int:
    files = {f"constants_{f.name}.h": format_file(f) for f in (FLOAT, DOUBLE)}
    files["constants_series.h"] = shared_file()
    for name, text in files.items():
        path = Path(__file__).with_name(name)
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} is not what generate.py writes", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
