#!/usr/bin/env python3
"""Writes seeded f64 arguments and mpmath's results for them, for tests/conformance/math.

    math-reference.py [CASES [FILE]]

With no arguments it writes the file that the tests hold. For a denser sample, write another and name
it in KERNEL_MATH_REFERENCE. Each function has its name in 16 bytes, a u32 count, and that many cases:
x, y and the nearest result as f64, and the true result's excess in ULP as f32, all little-endian.
"""

import math
import random
import struct
import sys
from pathlib import Path

from mpmath import mp, mpf
import mpmath as m

mp.prec = 100
rng = random.Random(6)


def uniform(low, high):
    return lambda: rng.uniform(low, high)


def binades(low, high):
    return lambda: math.ldexp(1 + rng.random(), rng.randrange(low, high))


def signed(draw):
    return lambda: rng.choice((-1, 1)) * draw()


def near(*points):
    return lambda: float(rng.choice(points)) * (1 + signed(binades(-53, -2))())


def right_angles():
    """Floats that are very near a multiple of pi / 2, and the nearest of them all."""
    multiple = float(int(binades(0, 40)()) * m.pi / 2)
    return multiple if rng.random() < 0.95 else math.ldexp(6381956970095103, 797)


def erfcx(x):
    return m.exp(m.fmul(x, x, exact=True)) * m.erfc(x) if x < 1e20 else 1 / (x * m.sqrt(m.pi))


def erfcinv(y):
    if y > 1e-3:
        with mp.workprec(130):
            return m.erfinv(1 - y)
    return m.findroot(lambda x: m.log(m.erfc(x) / y), m.sqrt(-m.log(y)), tol=1e-50)


def power(base):
    """An exponent that keeps the result near the range of f64."""
    return rng.uniform(-1080, 1030) / math.log2(base) if base != 1 else 3.0


def zeros(find, order):
    return near(*(find(order, k) for k in (1, 2, 3)))


POSITIVE, SMALL = binades(-1074, 1024), signed(binades(-60, 0))
ANY, MODERATE = signed(POSITIVE), signed(binades(-8, 8))
UNIT = [uniform(-1, 1), uniform(-1, 1), SMALL, signed(near(1, 0.5))]
LOGARITHM = [uniform(0.3, 3), uniform(0.3, 3), POSITIVE, near(1)]
ANGLE = [uniform(-7, 7), uniform(-7, 7), signed(binades(-30, 35)), ANY, right_angles]
HYPERBOLIC = [uniform(-2, 2), uniform(-2, 2), uniform(-40, 40), uniform(-711, 711), SMALL]
HALF_TURNS = [uniform(-2, 2), signed(binades(-60, 55)), near(0.5, 1, 7.5)]
BESSEL = [uniform(0, 8), uniform(0, 8), binades(-40, 3), uniform(8, 60), binades(3, 100)]

# The reference, the ways to draw x, and for two arguments the way to draw y from x.
FUNCTIONS = {
    "exp": (m.exp, [uniform(-746, 710), uniform(-3, 3), SMALL]),
    "exp2": (lambda x: 2**x, [uniform(-1076, 1025), uniform(-3, 3), SMALL]),
    "exp10": (lambda x: 10**x, [uniform(-324, 309), uniform(-3, 3), SMALL]),
    "exp_m1": (m.expm1, HYPERBOLIC),
    "ln": (m.log, LOGARITHM),
    "log2": (lambda x: m.log(x, 2), LOGARITHM),
    "log10": (m.log10, LOGARITHM),
    "ln_1p": (m.log1p, [uniform(-1, 2), POSITIVE, SMALL, near(-1)]),
    "log": (m.log, LOGARITHM, lambda _: binades(-10, 10)()),
    "powf": (m.power, LOGARITHM, power),
    "sin": (m.sin, ANGLE),
    "cos": (m.cos, ANGLE),
    "tan": (m.tan, ANGLE),
    "sinpi": (m.sinpi, HALF_TURNS),
    "cospi": (m.cospi, HALF_TURNS),
    "asin": (m.asin, UNIT),
    "acos": (m.acos, UNIT),
    "atan": (m.atan, [uniform(-2, 2), MODERATE, ANY]),
    "atan2": (m.atan2, [MODERATE, MODERATE, ANY], lambda x: x * MODERATE()),
    "sinh": (m.sinh, HYPERBOLIC),
    "cosh": (m.cosh, HYPERBOLIC),
    "tanh": (m.tanh, HYPERBOLIC),
    "asinh": (m.asinh, [uniform(-2, 2), signed(binades(-40, 40)), ANY]),
    "acosh": (m.acosh, [uniform(1, 3), near(1), binades(0, 40), binades(0, 1024)]),
    "atanh": (m.atanh, UNIT),
    "cbrt": (lambda x: m.sign(x) * m.cbrt(abs(x)), [MODERATE, ANY]),
    "rcbrt": (lambda x: m.sign(x) / m.cbrt(abs(x)), [MODERATE, ANY]),
    "rsqrt": (lambda x: 1 / m.sqrt(x), LOGARITHM),
    "hypot": (m.hypot, [MODERATE, ANY], lambda x: x * MODERATE()),
    "erf": (m.erf, [uniform(-1.5, 1.5), uniform(-7, 7), SMALL]),
    "erfc": (m.erfc, [uniform(-6, 28), uniform(-1, 4), SMALL]),
    "erfcx": (erfcx, [uniform(-27, 30), uniform(-1, 4), binades(-40, 1024)]),
    "erfinv": (m.erfinv, UNIT),
    "erfcinv": (erfcinv, [uniform(0, 2), binades(-1074, 0), binades(-14, 0), near(1, 2)]),
    "normcdf": (m.ncdf, [uniform(-39, 9), uniform(-4, 4), SMALL]),
    "normcdfinv": (
        lambda p: -m.sqrt(2) * erfcinv(2 * p),
        [uniform(0, 1), binades(-1074, 0), binades(-14, 0), near(0.5, 1)],
    ),
    "tgamma": (m.gamma, [uniform(-185, 172), uniform(-25, 25), uniform(-2, 3), SMALL, near(-3)]),
    "lgamma": (
        lambda x: m.loggamma(x).real,
        [uniform(-2.2, 4), uniform(0, 30), uniform(-300, -24), POSITIVE, near(1, 2)],
    ),
    "j0": (lambda x: m.besselj(0, x), BESSEL + [zeros(m.besseljzero, 0)]),
    "j1": (lambda x: m.besselj(1, x), BESSEL + [zeros(m.besseljzero, 1)]),
    "y0": (lambda x: m.bessely(0, x), BESSEL + [zeros(m.besselyzero, 0)]),
    "y1": (lambda x: m.bessely(1, x), BESSEL + [zeros(m.besselyzero, 1)]),
    "jn": (lambda x, n: m.besselj(int(n), x), [uniform(0, 200)], lambda _: rng.randrange(129)),
    "yn": (lambda x, n: m.bessely(int(n), x), [uniform(0, 200)], lambda _: rng.randrange(129)),
}


def cases(count, reference, draws, second=None):
    while count:
        x = rng.choice(draws)()
        arguments = [x, second(x)] if second else [x]
        try:
            exact = reference(*map(mpf, arguments))
        except (ValueError, ZeroDivisionError, TypeError):
            continue
        if isinstance(exact, mpf) and 0 < abs(exact) < sys.float_info.max:
            nearest = float(exact)
            excess = float((exact - nearest) / math.ulp(nearest))
            yield struct.pack("<dddf", x, arguments[-1], nearest, excess)
            count -= 1


count = int(sys.argv[1]) if len(sys.argv) > 1 else 128
held = Path(__file__).resolve().parent.parent / "tests/conformance/math/reference.bin"
with open(sys.argv[2] if len(sys.argv) > 2 else held, "wb") as file:
    for name, function in FUNCTIONS.items():
        # mpmath takes milliseconds over each of these.
        size = min(count, 128 + count // 20) if name[0] in "jy" or "inv" in name else count
        file.write(struct.pack("<16sI", name.encode(), size))
        file.writelines(cases(size, *function))
