"""Derives the constants of Weir's math functions: `python coefficients.py > coefficients.rs`. Needs mpmath.

Each polynomial is the shortest whose weighted error is below a share of one unit in the last place. It is fitted
by least squares at Chebyshev points, reweighted toward equal error by Lawson's method.
"""

import struct
from collections.abc import Callable, Iterable, Iterator

from mpmath import (
    asin,
    atan,
    atanh,
    cos,
    erf,
    erfc,
    exp,
    expm1,
    fdot,
    floor,
    log,
    lu_solve,
    matrix,
    mp,
    mpf,
    pi,
    sin,
    sinh,
    sqrt,
    tan,
)

Target = Callable[[mpf], tuple[mpf, mpf]]
Interval = tuple[mpf, mpf]

mp.dps = 70
POINTS = 120
HALF_LN2, QUARTER_TURN, LOG_RANGE = log(2) / 2 * 1.002, (pi / 4 * 1.01) ** 2, (3 - 2 * sqrt(2)) ** 2 * 1.001


def odd_tail(function: Callable[[mpf], mpf]) -> Target:
    """P in function(x) = x + x z P(z), where z = x^2, and the weight that makes its error relative."""
    return lambda z: ((function(sqrt(z)) / sqrt(z) - 1) / z, z * sqrt(z) / function(sqrt(z)))


def erfc_tail(t: mpf) -> tuple[mpf, mpf]:
    a = 2 * (1 + t) / (1 - t)
    return (1 + 2 * a) * exp(a * a) * erfc(a) - 1, 1


# Name, what it is, the interval for f32 and for f64, the target and weight at a point, and the error allowed in ULP.
POLYNOMIALS: list[tuple[str, str, list[Interval], Target, float]] = [
    (
        "EXP",
        "`expm1(r) = r + r^2 P(r)` for `|r| <= ln(2) / 2`.",
        [(-HALF_LN2, HALF_LN2)] * 2,
        lambda r: ((expm1(r) - r) / r**2, abs(r * r / expm1(r))),
        0.3,
    ),
    (
        "LOG",
        "`2 atanh(s) = 2 s + s z P(z)`, where `z = s^2` and `|s| <= 3 - sqrt(8)`.",
        [(0, LOG_RANGE)] * 2,
        lambda z: (2 * (atanh(sqrt(z)) / sqrt(z) - 1) / z, z / 2),
        0.1,
    ),
    (
        "PRECISE_LOG",
        "`2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)`, with bits to spare for a power.",
        [(0, LOG_RANGE)] * 2,
        lambda z: (2 * (atanh(sqrt(z)) / sqrt(z) - 1 - z / 3) / z**2, z * z / 2),
        0.0002,
    ),
    ("SIN", "`sin(r) = r + r^3 P(r^2)` for `|r| <= pi / 4`.", [(0, QUARTER_TURN)] * 2, odd_tail(sin), 0.2),
    (
        "COS",
        "`cos(r) = 1 + r^2 P(r^2)` for `|r| <= pi / 4`.",
        [(0, QUARTER_TURN)] * 2,
        lambda z: ((cos(sqrt(z)) - 1) / z, z / cos(sqrt(z))),
        0.2,
    ),
    ("TAN", "`tan(r) = r + r^3 P(r^2)` for `|r| <= pi / 4`.", [(0, QUARTER_TURN)] * 2, odd_tail(tan), 0.15),
    ("ASIN", "`asin(x) = x + x^3 P(x^2)` for `|x| <= 1/2`.", [(0, 0.25)] * 2, odd_tail(asin), 0.2),
    ("ATAN", "`atan(x) = x + x^3 P(x^2)` for `|x| <= 1`.", [(0, 1)] * 2, odd_tail(atan), 0.2),
    ("SINH", "`sinh(x) = x + x^3 P(x^2)` for `|x| <= 1`.", [(0, 1)] * 2, odd_tail(sinh), 0.5),
    (
        "ERF_NEAR",
        "`erf(x) = x + x P(x^2)` for `|x| <= 1`.",
        [(0, 1)] * 2,
        lambda z: (erf(sqrt(z)) / sqrt(z) - 1, sqrt(z) / erf(sqrt(z))),
        0.7,
    ),
    (
        "ERF_FAR",
        "`erfc(1 + t) = exp(P(t))`, with a small absolute error until `erf` rounds to 1.",
        [(0, 3), (0, 5)],
        lambda t: (log(erfc(1 + t)), erfc(1 + t)),
        0.5,
    ),
    (
        "ERFC",
        "`(1 + 2 a) exp(a^2) erfc(a) = 1 + P((a - 2) / (a + 2))` until `erfc` underflows.",
        [(-1, 0.68), (-1, 0.87)],
        erfc_tail,
        0.4,
    ),
]


def fit(samples: list[tuple[mpf, mpf, mpf]], terms: int, rounds: int) -> tuple[list[mpf], mpf]:
    columns = [[weight * x**power for x, _, weight in samples] for power in range(terms)]
    wanted, emphasis = [weight * value for _, value, weight in samples], [mpf(1)] * len(samples)
    for _ in range(rounds):
        weighted = [[entry * share for entry, share in zip(column, emphasis)] for column in columns]
        normal = matrix([[fdot(row, column) for column in columns] for row in weighted])
        solution = list(lu_solve(normal, matrix([fdot(row, wanted) for row in weighted])))
        errors = [abs(fdot(solution, row) - value) for row, value in zip(zip(*columns), wanted)]
        emphasis = [share * (error / max(errors) + 1e-3) for share, error in zip(emphasis, errors)]
    return solution, max(errors)


def shortest(interval: Interval, target: Target, allowed: mpf) -> list[mpf]:
    low, high = map(mpf, interval)
    points = [low + (high - low) * (1 + cos(pi * (index + 0.5) / POINTS)) / 2 for index in range(POINTS)]
    samples = [(x, *target(x)) for x in points]
    for terms in range(2, 40):
        if fit(samples, terms, 1)[1] < 4 * allowed:
            solution, error = fit(samples, terms, 12)
            if error < allowed:
                return solution
    raise ValueError(f"no polynomial is close enough on {interval}")


def rounded(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def single(value: mpf) -> float:
    """The nearest f32, in the fewest digits that keep it."""
    return next(
        short for digits in range(10) if rounded(short := float(f"{float(value):.{digits}e}")) == rounded(value)
    )


def parts(value: mpf, bits: int, count: int) -> Iterator[mpf]:
    """Floats of `bits` bits whose sum is nearest to `value`."""
    for _ in range(count):
        with mp.workprec(bits):
            part = +value
        yield part
        value -= part


def table(name: str, summary: str, singles: Iterable[mpf], doubles: Iterable[mpf]) -> None:
    narrow, wide = ", ".join(repr(single(c)) for c in singles), ", ".join(repr(float(c)) for c in doubles)
    print(f"\n/// {summary}\npub const {name}: Table = Table {{ single: &[{narrow}], double: &[{wide}] }};")


print("//! Written by `coefficients.py`. Polynomials list their constant term first.\n")
print("#![allow(clippy::approx_constant)]\n\nuse super::Table;")
for name, summary, intervals, target, share in POLYNOMIALS:
    table(name, summary, *(shortest(span, target, share * mpf(2) ** -bits) for span, bits in zip(intervals, (24, 53))))
for name, formula, value, count in [
    ("LN_2", "ln(2)", log(2), 2),
    ("LOG2_E", "1 / ln(2)", 1 / log(2), 2),
    ("LOG10_E", "1 / ln(10)", 1 / log(10), 2),
    ("LOG10_2", "ln(2) / ln(10)", log(2) / log(10), 2),
    ("TWO_THIRDS", "2 / 3", mpf(2) / 3, 2),
    ("HALF_PI", "pi / 2", pi / 2, 3),
]:
    table(name, f"`{formula}` as a sum.", parts(value, 24, count), parts(value, 53, count))
mp.dps = 450
words = ", ".join(f"{int(floor(2 / pi * mpf(2) ** (64 * word))) % 2**64:#018x}" for word in range(20))
print(f"\n/// The bits of `2 / pi`, after a word for its integer part.\npub const TWO_OVER_PI: [u64; 20] = [{words}];")
print(f"\n/// `pi / 4` in 64 bits after the point.\npub const QUARTER_PI: u64 = {int(pi / 4 * 2**64 + 0.5):#x};")
