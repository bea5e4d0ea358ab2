#!/usr/bin/env python3
"""Derives the math library's constants, and writes kernel-core/src/{single,double}/coefficients.rs.

It needs mpmath and rustfmt. Each polynomial gets the fewest terms that meet its tolerance.
"""

import struct
import subprocess
from pathlib import Path

from mpmath import mp, mpf
import mpmath as m

mp.prec = 320
SOURCE = Path(__file__).resolve().parent.parent / "kernel-core" / "src"
HALF = mpf(1) / 2


def solve(nodes, values, weights, terms, rounded=lambda c: c):
    """Weighted least squares. Each coefficient is rounded before the higher ones are solved for,
    so that they make up for it."""
    moments, targets = [mpf(0)] * (2 * terms - 1), [mpf(0)] * terms
    for x, y, power in zip(nodes, values, weights):
        for k in range(2 * terms - 1):
            moments[k] += power
            if k < terms:
                targets[k] += power * y
            power *= x
    rows = [moments[k : k + terms] + [targets[k]] for k in range(terms)]
    for pivot in reversed(range(terms)):
        for k in range(pivot):
            factor = rows[k][pivot] / rows[pivot][pivot]
            rows[k] = [a - factor * b for a, b in zip(rows[k], rows[pivot])]
    result = []
    for k, row in enumerate(rows):
        result.append(rounded((row[-1] - m.fdot(row[:k], result)) / row[k]))
    return result


class Writer:
    """The constants of one precision."""

    def __init__(self, digits, word):
        self.digits, self.word, self.is_double = digits, word, digits == 53
        self.lines = ["//! Written by `scripts/math-coefficients.py`.", "", "use super::*;", ""]

    def round(self, x):
        with mp.workprec(self.digits):
            return +x

    def split(self, x, parts):
        """Floats that sum to x, largest first."""
        result = []
        for _ in range(parts):
            result.append(self.round(x - sum(result)))
        return result

    def literal(self, x):
        if isinstance(x, list):
            return "[" + ", ".join(map(self.literal, x)) + "]"
        x = float(x)
        if not self.is_double:
            texts = (f"{x:.{digits}e}" for digits in range(9))
            x = next(float(t) for t in texts if struct.pack("f", float(t)) == struct.pack("f", x))
        return repr(x).replace("e-0", "e-").replace("e+", "e")

    def item(self, name, doc, value):
        def type_of(x):
            return f"[{type_of(x[0])}; {len(x)}]" if isinstance(x, list) else "Real"

        self.lines += [f"/// {doc}"] if doc else []
        self.lines.append(f"pub const {name}: {type_of(value)} = {self.literal(value)};")

    def constant(self, name, x, parts=1):
        suffixes = [[""], ["_HI", "_LO"], ["_HI", "_LO", "_REST"]][parts - 1]
        for suffix, part in zip(suffixes, self.split(x, parts)):
            self.item(name + suffix, "", part)

    def fit(self, f, low, high, tolerance, weight=None):
        """A polynomial, constant term first, that keeps `weight * |error|` under `tolerance` unit
        roundoffs. The default weight makes that the relative error. Lawson's iteration takes the
        least-squares fit towards the minimax one."""
        count = 120 if self.is_double else 60
        low, high = mpf(low), mpf(high)
        angles = (m.pi * (k + HALF) / count for k in range(count))
        nodes = [(low + high) / 2 + (high - low) / 2 * m.cos(angle) for angle in angles]
        values = [f(x) for x in nodes]
        scales = [abs(weight(x, y) if weight else 1 / y) for x, y in zip(nodes, values)]
        limit = tolerance * mpf(2) ** -self.digits
        for terms in range(1, 40):
            weights = [scale**2 for scale in scales]
            for _ in range(12):
                highest_first = solve(nodes, values, weights, terms)[::-1]
                errors = [
                    abs(m.polyval(highest_first, x) - y) * scale
                    for x, y, scale in zip(nodes, values, scales)
                ]
                worst = max(errors)
                if worst > 4 * limit:
                    break
                weights = [w * (error / worst + 0.01) for w, error in zip(weights, errors)]
            if worst <= limit:
                return solve(nodes, values, weights, terms, self.round)
        raise ValueError("no polynomial meets the tolerance")

    def polynomial(self, name, doc, f, low, high, tolerance, weight=None, leading=()):
        """`leading` are fixed first coefficients."""
        fixed = len(leading)
        rest = lambda x: (f(x) - sum(c * x**k for k, c in enumerate(leading))) / x**fixed
        scale = lambda x, _: x**fixed * (weight(x, f(x)) if weight else 1 / f(x))
        coefficients = list(leading) + self.fit(rest, low, high, tolerance, scale)
        print(f"{name}: {len(coefficients)} terms")
        self.item(name, doc, coefficients)

    def odd(self, name, text, f, high, tolerance):
        """The `P` of `f(x) = x + x^3 P(x^2)`."""
        tail = lambda s: (f(m.sqrt(s)) / m.sqrt(s) - 1) / s
        weight = lambda s, y: s / (1 + s * y)
        doc = f"`({text} - x) / x^3`, in `x^2`."
        self.polynomial(name, doc, tail, 0, mpf(high) ** 2, tolerance, weight)

    def save(self, module):
        path = SOURCE / module / "coefficients.rs"
        path.write_text("\n".join(self.lines) + "\n")
        subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


def constants(w):
    for name, x in [
        ("LN_2", m.ln2),
        ("LN_10", m.ln10),
        ("LOG2_E", 1 / m.ln2),
        ("LOG10_E", 1 / m.ln10),
        ("LOG10_2", m.ln2 / m.ln10),
        ("SQRT_2", m.sqrt(2)),
        ("TWELFTH", mpf(1) / 12),
        ("EULER", m.euler),
        ("LN_SQRT_TAU", m.log(2 * m.pi) / 2),
    ]:
        w.constant(name, +x, 2)
    w.constant("PI", +m.pi, 3)
    w.constant("FRAC_1_PI", 1 / m.pi)
    w.constant("FRAC_1_SQRT_PI", 1 / m.sqrt(m.pi))
    w.constant("E", +m.e)

    factors = (1 - k * mpf(2) ** -w.digits for k in range(1, 4000))
    pairs = ((a, w.round(m.pi / 2 / a)) for a in (w.round(f * mpf("0.9")) for f in factors))
    a, b = min(pairs, key=lambda pair: abs(pair[0] * pair[1] - m.pi / 2))
    w.item("RIGHT_ANGLE_A", "Times `RIGHT_ANGLE_B`, unrounded, it is very nearly `pi / 2`.", a)
    w.item("RIGHT_ANGLE_B", "", b)

    count = 20 if w.is_double else 8
    with mp.workprec(2000):
        bits = int(m.floor(m.ldexp(2 / m.pi, w.word * (count - 1))))
    words = [bits >> (w.word * k) & (2**w.word - 1) for k in reversed(range(count))]
    w.lines.append("/// The bits of `2 / pi`. The first word is its whole part.")
    w.lines.append(f"pub const TWO_OVER_PI: [Bits; {count}] = [{', '.join(map(hex, words))}];")


def exponentials(w):
    reach = m.ln2 / 2 * 1.001
    w.polynomial("EXP", "`e^x`.", m.exp, -reach, reach, 0.1, leading=[1, 1])
    w.polynomial("EXP2", "`2^x`.", lambda x: 2**x, -HALF, HALF, 0.1, leading=[1])
    tail = lambda x: (m.expm1(x) - x) / x**2
    weight = lambda x, _: x**2 / m.expm1(x)
    w.polynomial("EXP_M1", "`(e^x - 1 - x) / x^2`.", tail, -reach, reach, 0.05, weight)
    if not w.is_double:
        w.odd("TANH", "tanh x", m.tanh, 0.625, 0.3)
        f = lambda x: m.exp(2 * x)
        w.polynomial("EXP_TWICE", "`e^(2x)`, for `tanh`.", f, -reach / 2, reach / 2, 2, leading=[1])


def logarithms(w):
    reach = 0.3432
    f = lambda u: 2 * m.atanh(u / 2)
    w.odd("LN_ODD", "2 atanh(x / 2)", f, reach, 0.05)
    tail = lambda s: (f(m.sqrt(s)) / m.sqrt(s) - 1 - s / 12) / s**2
    doc = "`(2 atanh(x / 2) - x - x^3 / 12) / x^5`, in `x^2`."
    w.polynomial("LN_FINE", doc, tail, 0, reach**2, 2e-4 if w.is_double else 2e-3, lambda s, _: s**2)
    if not w.is_double:
        tail = lambda x: (m.log1p(x) - x) / x**2
        weight = lambda x, _: x**2 / m.log1p(x)
        w.polynomial("LN_1P", "`(ln(1 + x) - x) / x^2`.", tail, -0.293, 0.4143, 0.2, weight)
    f = lambda e: ((1 - e) ** (-mpf(1) / 3) - 1) / e
    tolerance = 4e-6 * 2**w.digits
    w.polynomial("RCBRT", "`((1 - x)^(-1/3) - 1) / x`.", f, -0.105, 0.105, tolerance, lambda e, _: e)


def trigonometry(w):
    w.odd("SIN", "sin x", m.sin, m.pi / 4 * 1.006, 0.15)
    f = lambda s: m.cos(m.sqrt(s))
    w.polynomial("COS", "`cos x`, in `x^2`.", f, 0, (m.pi / 4 * 1.006) ** 2, 0.7, leading=[1])
    w.odd("TAN", "tan x", m.tan, m.pi / 4 * 1.006, 0.35)
    w.odd("ASIN", "asin x", m.asin, HALF, 0.15)
    w.odd("ATAN", "atan x", m.atan, 1, 0.35)
    pi_hi = w.round(m.pi)
    f = lambda s: m.sinpi(m.sqrt(s)) / m.sqrt(s) - pi_hi
    doc = "`sin(pi x) / x - PI_HI`, in `x^2`."
    w.polynomial("SINPI", doc, f, 0, 0.0625, 0.06, lambda s, y: 1 / (y + pi_hi))
    f = lambda s: m.cospi(m.sqrt(s))
    w.polynomial("COSPI", "`cos(pi x)`, in `x^2`.", f, 0, 0.0625, 0.05, leading=[1])


def inverse_erfc(y):
    return m.findroot(lambda x: m.log(m.erfc(x) / y), m.sqrt(-m.log(y)))


def error_functions(w):
    plus_one = lambda _, y: 1 / (1 + y)
    f = lambda s: m.erf(m.sqrt(s)) / m.sqrt(s) - 1
    w.polynomial("ERF_NEAR", "`erf(x) / x - 1`, in `x^2`.", f, 0, 1, 0.2, plus_one)
    limit = 6 if w.is_double else 4
    w.item("ERF_LIMIT", "Where `erf` has rounded to 1.", limit)
    f = lambda x: m.root(m.erfc(1 + x), 4)
    doc = "The fourth root of `erfc(1 + x)`, which needs far fewer terms than `erfc` does."
    w.polynomial("ERF_FAR", doc, f, 0, limit - 1, 0.2, lambda _, y: 4 * y**3)

    pivot = 4 if w.is_double else 2
    w.item("ERFCX_PIVOT", "", pivot)

    def scaled(q):
        x = pivot * (1 + q) / (1 - q)
        return (1 + 2 * x) * m.exp(x * x) * m.erfc(x) - 1

    doc = "`(1 + 2x) erfcx(x) - 1`, in `(x - ERFCX_PIVOT) / (x + ERFCX_PIVOT)`."
    w.polynomial("ERFCX", doc, scaled, -1, 1, 0.3, plus_one)

    limit = 39 if w.is_double else 15
    w.item("NORMCDF_LIMIT", "Where `normcdf(-x)` has underflowed to zero.", limit)

    def normal(q):
        x = 4 * (1 + q) / (1 - q)
        return (x + 4) * m.exp(x * x / 2) * m.ncdf(-x)

    doc = "`(x + 4) e^(x^2 / 2) normcdf(-x)`, in `(x - 4) / (x + 4)`."
    w.polynomial("NORMCDF", doc, normal, -1, mpf(limit - 4) / (limit + 4), 0.4)

    def central(t):
        x = m.sqrt(-m.expm1(-t))
        return m.erfinv(x) / x - 1

    doc = "`erfinv(x) / x - 1`, in `-ln(1 - x^2)`."
    w.polynomial("ERFINV_CENTRE", doc, central, 0, 4.01, 0.2, plus_one)
    f = lambda v: inverse_erfc(m.exp(-m.exp(v + 2))) / m.exp((v + 2) / 2) - 1
    high = m.log(745 if w.is_double else 104) - 2
    doc = "`erfcinv(e^-t) / sqrt(t) - 1`, in `ln(t) - 2`."
    w.polynomial("ERFINV_TAIL", doc, f, m.log(4.6) - 2, high, 0.2, plus_one)


def gamma(w):
    f = lambda z: (m.rgamma(1 + z) - 1 - m.euler * z) / z**2
    w.polynomial("RGAMMA", "`(1 / gamma(1 + x) - 1 - EULER x) / x^2`.", f, -HALF, 0.625, 0.1)

    def stirling(s):
        x = 1 / m.sqrt(s)
        return x * (m.loggamma(x) - (x - HALF) * m.log(x) + x - m.log(2 * m.pi) / 2)

    doc = "`x` times what Stirling's formula lacks of `lgamma(x)`, in `1 / x^2`."
    w.polynomial("STIRLING", doc, stirling, 0, mpf(1) / 64, 0.05, lambda s, _: m.sqrt(s))


def bessel_pieces(w, name, f, zeros):
    """A polynomial for each quarter of each binade from 1/2 to 8. One that is near a zero is
    centred on it, which keeps the relative error small."""

    def piece(index):
        width = mpf(2) ** (index // 4 - 3)
        low = width * (4 + index % 4)
        middle = low + width / 2
        zero = next((zero for zero in zeros if abs(zero - middle) < width), None)
        if zero is None:
            row = w.fit(lambda d: f(middle + d), -width / 2, width / 2, 0.5)
            return [middle, 0], row
        ends = low - zero, low + width - zero
        row = w.fit(lambda d: f(zero + d) / d, *ends, 0.5)
        return w.split(zero, 2), [0] + row

    pieces = [piece(index) for index in range(16)]
    terms = max(len(row) for _, row in pieces)
    w.item(f"{name}_CENTRES", "", [centre for centre, _ in pieces])
    w.item(f"{name}_PIECES", "", [row + [0] * (terms - len(row)) for _, row in pieces])


def bessel(w):
    for n in (0, 1):
        j, y = (lambda x: m.besselj(n, x)), (lambda x: m.bessely(n, x))
        over = " / x" if n else ""
        f = lambda s: j(m.sqrt(s)) / m.sqrt(s) ** n
        w.polynomial(f"J{n}_NEAR", f"`j{n}(x){over}`, in `x^2`.", f, 0, 0.25, 0.1)

        def regular(s):
            x = m.sqrt(s)
            return (y(x) - 2 / m.pi * (m.log(x) * j(x) - n / x)) / x**n

        doc = f"What is left of `y{n}(x){over}` without its singular terms, in `x^2`."
        w.polynomial(f"Y{n}_NEAR", doc, regular, 0, 0.25, 0.1, lambda *_: 1)
        bessel_pieces(w, f"J{n}", j, [m.besseljzero(n, k) for k in (1, 2, 3)])
        bessel_pieces(w, f"Y{n}", y, [m.besselyzero(n, k) for k in (1, 2, 3)])

        def hankel(s):
            x = 1 / m.sqrt(s)
            phase = m.expj(-(x - (2 * n + 1) * m.pi / 4))
            return m.mpc(j(x), y(x)) * phase * m.sqrt(m.pi * x / 2)

        doc = f"Hankel's `P` of order {n}, in `1 / x^2`."
        w.polynomial(f"HANKEL_P{n}", doc, lambda s: hankel(s).real, 0, mpf(1) / 64, 0.5)
        doc = f"`x` times Hankel's `Q` of order {n}, in `1 / x^2`."
        f = lambda s: hankel(s).imag / m.sqrt(s)
        w.polynomial(f"HANKEL_Q{n}", doc, f, 0, mpf(1) / 64, 0.5, lambda s, _: m.sqrt(s))


for module, writer in [("single", Writer(24, 32)), ("double", Writer(53, 64))]:
    for part in constants, exponentials, logarithms, trigonometry, error_functions, gamma, bessel:
        part(writer)
    writer.save(module)
