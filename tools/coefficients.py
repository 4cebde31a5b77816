"""Prints math/include/stridewise/math/coefficients.h. Run it with `./dev generate`."""

import itertools
import re

from minimax import Function, fit, rounded
from mpmath import mp, mpf

DIGITS = {"float": 24, "double": 53}
ERF_SPLIT = 0.8125
ERFC_CENTER = 3
ERFCINV_CENTER = 5
NDTR_CENTER = 4
GELU_SLOPE = 0.375
# There the first coefficient is very nearly a float and a double.
GELU_CENTER = 1.296875
I0_SPLIT = 10


def declare(name: str, comment: str) -> None:
    print(f"\n/// {comment}\ntemplate <class T>\ninline constexpr auto {name} = nullptr;")


def listed(values: list[mpf]) -> str:
    return ", ".join(re.sub(r"\.?0*p", "p", float(value).hex()) for value in values)


def define(name: str, lane: str, values: list[mpf]) -> None:
    print(f"template <>\nSTRIDEWISE_TABLE auto {name}<{lane}> = ", end="")
    print(f"coefficients::Table<{lane}, {len(values)}>{{{listed(values)}}};")


def constant(
    name: str, comment: str, value: mpf, count: int = 2, spare: tuple[int, int] = (0, 0)
) -> None:
    """As a sum of parts. The first leaves some digits spare, so that its multiples are exact."""
    declare(name, comment)
    for (lane, digits), unused in zip(DIGITS.items(), spare, strict=True):
        parts = [rounded(value, digits - unused)]
        while len(parts) < count:
            parts.append(rounded(value - sum(parts), digits))
        define(name, lane, parts)


def polynomial(
    name: str,
    comment: str,
    function: Function,
    weight: Function,
    fits: dict[str, tuple[int, float, float]],
    pairs: int = 0,
) -> None:
    """`fits` has the number of terms and the interval for each type."""
    declare(name, comment)
    if pairs:
        declare(f"{name}Lows", "The second parts of its first coefficients.")
    for lane, (count, low, high) in fits.items():
        digits = DIGITS[lane]
        values, error = fit(
            function, weight, (low, high), [2 * digits] * pairs + [digits] * (count - pairs)
        )
        print(f"// The error is 2^{float(mp.log(error, 2)):.1f}.")
        define(name, lane, [rounded(value, digits) for value in values])
        if pairs:
            define(
                f"{name}Lows",
                lane,
                [rounded(v - rounded(v, digits), digits) for v in values[:pairs]],
            )


def series(
    name: str,
    comment: str,
    function: Function,
    head: Function,
    power: int,
    limit: float,
    terms: dict[str, int],
    pairs: int = 0,
) -> None:
    """function(x) = head(x) + x^power P(x^2) for |x| <= limit."""
    polynomial(
        name,
        comment,
        lambda z: (function(mp.sqrt(z)) - head(mp.sqrt(z))) / mp.sqrt(z) ** power,
        lambda z: mp.sqrt(z) ** power / function(mp.sqrt(z)),
        {lane: (count, 0, limit**2) for lane, count in terms.items()},
        pairs,
    )


def both(in_float: int, in_double: int) -> dict[str, int]:
    return {"float": in_float, "double": in_double}


def exponentials() -> None:
    limit = 0.3467
    constant("kLn2", "ln 2.", mp.ln2)
    constant(
        "kShortLn2", "ln 2. The first part times any exponent is exact.", mp.ln2, spare=(9, 12)
    )
    for name, comment, whole, terms in [
        ("kExp", "e^r = 1 + r + r^2 P(r) for |r| <= ln(2) / 2.", mp.exp, both(5, 10)),
        ("kExpm1", "The same for e^r - 1.", mp.expm1, both(6, 11)),
    ]:
        polynomial(
            name,
            comment,
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r, whole=whole: r**2 / whole(r),  # type: ignore[misc]
            {lane: (count, -limit, limit) for lane, count in terms.items()},
        )
    series(
        "kSinh", "sinh r = r + r^3 P(r^2), likewise.", mp.sinh, lambda r: r, 3, limit, both(3, 5)
    )
    series(
        "kCosh", "cosh r = 1 + r^2 P(r^2), likewise.", mp.cosh, lambda _: 1, 2, limit, both(3, 5)
    )
    comment = "tanh x = x + x^3 P(x^2) for |x| <= 1."
    series("kTanh", comment, mp.tanh, lambda x: x, 3, 1, {"float": 7})
    polynomial(
        "kWidenedExp2",
        "2^r = P(r) for |r| <= 1 / 2, for results that are floats.",
        lambda r: 2**r,
        lambda r: 2**-r,
        {"double": (7, -0.5, 0.5)},
    )


def logarithms() -> None:
    constant("kShortLog10Of2", "log10(2), like kShortLn2.", mp.log10(2), spare=(9, 12))
    constant("kLog2OfE", "log2(e).", 1 / mp.ln2)
    constant("kLog10OfE", "log10(e).", 1 / mp.ln10)

    polynomial(
        "kLog1p",
        "log(1 + f) = f + f^2 P(f) for 1 + f from sqrt(1/2) to sqrt(2).",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / mp.log1p(f),
        {"float": (9, -0.293, 0.4143)},
    )

    def log(s: mpf) -> mpf:
        return 2 * mp.atanh(s)

    comment = "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2) for |s| <= 1 / 5."
    series("kLog", comment, log, lambda s: 2 * s, 3, 0.2001, both(3, 8))
    comment = "The same as s P(s^2) for |s| <= 0.1716, for the power of doubles."
    series("kDoubleDoubleLog", comment, log, lambda _: 0, 1, 0.1716, {"double": 10}, pairs=3)
    comment = "That in base 2, for the power of floats."
    series(
        "kWidenedLog2", comment, lambda s: log(s) / mp.ln2, lambda _: 0, 1, 0.1716, {"double": 5}
    )


def circular() -> None:
    constant("kHalfPi", "pi / 2.", mp.pi / 2, count=3)
    constant("kShortQuarterPi", "pi / 4. The first part times 3 is exact.", mp.pi / 4, spare=(2, 2))
    comment = "sin r = r + r^3 P(r^2) up to a little beyond pi / 4."
    series("kSin", comment, mp.sin, lambda r: r, 3, 0.793, both(4, 7))
    comment = "cos r = 1 - r^2 / 2 + r^4 P(r^2), likewise."
    series("kCos", comment, mp.cos, lambda r: 1 - r**2 / 2, 4, 0.793, both(3, 6))
    comment = "sin r = r + r^3 P(r^2) up to a little beyond pi / 2."
    series("kWideSin", comment, mp.sin, lambda r: r, 3, 1.58, both(5, 9))
    comment = "asin s = s + s^3 P(s^2) for |s| <= 1 / 2."
    series("kAsin", comment, mp.asin, lambda s: s, 3, 0.5, both(6, 13))
    series(
        "kAtan", "atan t = t + t^3 P(t^2), likewise.", mp.atan, lambda t: t, 3, 0.5001, both(5, 12)
    )
    comment = "The same as t P(t^2), for the power of complex numbers."
    series("kDoubleDoubleAtan", comment, mp.atan, lambda _: 0, 1, 0.5001, {"double": 16}, pairs=5)
    declare("kTwoOverPiDigits", "The digits of 2 / pi in base 2^48.")
    with mp.workprec(1300):
        digits = [mp.floor(mp.ldexp(2 / mp.pi, 48 * place)) % 2**48 for place in range(1, 26)]
    define("kTwoOverPiDigits", "double", digits)
    declare("kTwoOverPiParts", "2 / pi as six parts of 24 bits each, and the rest.")
    with mp.workprec(300):
        sums = [mp.ldexp(mp.floor(mp.ldexp(2 / mp.pi, 24 * n)), -24 * n) for n in range(7)]
        parts = [high - low for low, high in itertools.pairwise([*sums, 2 / mp.pi])]
    define("kTwoOverPiParts", "double", parts)


def error_functions() -> None:
    print("\n/// Where erf changes its formula. erfc is very nearly 1 / 4 there.")
    print(f"inline constexpr double kErfSplit = {ERF_SPLIT};")
    series("kErf", "erf a = a + a P(a^2) below it.", mp.erf, lambda a: a, 1, ERF_SPLIT, both(6, 13))
    polynomial(
        "kLogErfc",
        "erfc(kErfSplit + v) = e^P(v) / 4 above it. The error is the absolute one in erf.",
        lambda v: mp.log(4 * mp.erfc(ERF_SPLIT + v)),
        lambda v: mp.erfc(ERF_SPLIT + v),
        {"float": (7, 0, 4 - ERF_SPLIT), "double": (20, 0, 6 - ERF_SPLIT)},
    )

    def slow_factor(u: mpf) -> mpf:
        a = ERFC_CENTER * (1 + u) / (1 - u)
        return (1 + 2 * a) * mp.exp(a**2) * mp.erfc(a)

    print(f"\ninline constexpr double kErfcCenter = {ERFC_CENTER};")
    print("/// Beyond this, nothing is left of erfc.\ntemplate <class T>")
    print("inline constexpr double kErfcEnd = sizeof(T) == 4 ? 10.5 : 27.5;")
    polynomial(
        "kErfc",
        "(1 + 2 a) e^(a^2) erfc a = P((a - kErfcCenter) / (a + kErfcCenter)) up to there.",
        slow_factor,
        lambda u: 1 / slow_factor(u),
        {"float": (12, -1, 0.56), "double": (26, -1, 0.81)},
        pairs=5,
    )
    polynomial(
        "kErfcx",
        "The same for any a from 0 on.",
        slow_factor,
        lambda u: 1 / slow_factor(u),
        {"float": (13, -1, 1), "double": (27, -1, 1)},
        pairs=5,
    )
    constant("kGeluLinear", "2 sqrt(2 / pi).", 2 * mp.sqrt(2 / mp.pi))
    constant("kGeluCubic", "That times 0.044715.", 2 * mp.sqrt(2 / mp.pi) * mpf("0.044715"))


def normal_distribution() -> None:
    def slow_factor(u: mpf) -> mpf:
        s = NDTR_CENTER * (1 + u) / (1 - u)
        return (s + NDTR_CENTER) * mp.exp(s**2 / 2) * mp.ncdf(-s)

    def weight(u: mpf) -> mpf:
        return 1 / slow_factor(u)

    print(f"\ninline constexpr double kNdtrCenter = {NDTR_CENTER};")
    print("/// Beyond this, nothing is left of the normal distribution's tail.\ntemplate <class T>")
    print("inline constexpr double kNdtrEnd = sizeof(T) == 4 ? 14.5 : 39.5;")
    comment = (
        "(s + c) e^(s^2 / 2) ndtr(-s) = P((s - c) / (s + c)) up to there, with c = kNdtrCenter."
    )
    polynomial("kNdtr", comment, slow_factor, weight, {"double": (24, -1, 0.817)}, pairs=5)
    comment = "The same for floats."
    polynomial("kWidenedNdtr", comment, slow_factor, weight, {"double": (10, -1, 0.568)})


def gelu() -> None:
    def factor(u: mpf) -> mpf:
        s = u / (1 - GELU_SLOPE * u)
        return mp.ncdf(-s) * mp.exp(s**2 / 2) * s / u

    print(f"\ninline constexpr double kGeluSlope = {GELU_SLOPE};")
    print(f"inline constexpr double kGeluCenter = {GELU_CENTER};")
    polynomial(
        "kGelu",
        "s e^(s^2 / 2) ndtr(-s) = u (1 / 2 + u P(u - kGeluCenter)), "
        "with u = s / (1 + kGeluSlope s).",
        lambda t: (factor(t + GELU_CENTER) - 0.5) / (t + GELU_CENTER),
        lambda t: (t + GELU_CENTER) / factor(t + GELU_CENTER),
        {"float": (9, -GELU_CENTER, 0.965), "double": (26, -GELU_CENTER, 1.203)},
    )


def inverse_error_functions() -> None:
    constant("kSqrtHalf", "sqrt(1 / 2).", mp.sqrt(0.5))
    comment = "erfinv y = y P(y^2) for |y| <= 1 / 2."
    series("kErfinv", comment, mp.erfinv, lambda _: 0, 1, 0.5, both(7, 15), pairs=2)

    def ratio(u: mpf) -> mpf:
        t = ERFCINV_CENTER * (1 + u) / (1 - u)
        return mp.findroot(lambda a: mp.log(mp.erfc(a)) + t**2, t) / t

    print(f"\ninline constexpr double kErfcinvCenter = {ERFCINV_CENTER};")
    polynomial(
        "kErfcinvGuess",
        "erfc a = e^(-t^2) is roughly solved by t P((t - kErfcinvCenter) / (t + kErfcinvCenter)).",
        ratio,
        lambda u: 1 / ratio(u),
        {"float": (8, -0.715, 0.345), "double": (19, -0.715, 0.692)},
    )


def gamma_functions() -> None:
    def ratio(r: mpf) -> mpf:
        return mp.loggamma(2 + r) / r

    def stirling_excess(z: mpf) -> mpf:
        x = 1 / mp.sqrt(z)
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    polynomial(
        "kLgamma",
        "lgamma(2 + r) = r P(r) for |r| <= 1 / 2.",
        ratio,
        lambda r: 1 / ratio(r),
        {"double": (19, -0.5, 0.5)},
        pairs=2,
    )
    constant("kStirlingOffset", "(log(2 pi) - 1) / 2.", (mp.log(2 * mp.pi) - 1) / 2, count=1)
    polynomial(
        "kStirling",
        "What Stirling's formula lacks is P(1 / x^2) / x for x >= 7.5. The error is absolute.",
        stirling_excess,
        mp.sqrt,
        {"double": (6, 0, 1 / 7.5**2)},
    )
    polynomial(
        "kReciprocalGamma",
        "1 / gamma(1 + r) = P(r) for |r| <= 1 / 2.",
        lambda r: mp.rgamma(1 + r),
        lambda r: mp.gamma(1 + r),
        {"double": (26, -0.5, 0.5)},
        pairs=17,
    )


def other_functions() -> None:
    def digamma_excess(z: mpf) -> mpf:
        y = 1 / mp.sqrt(z)
        return (mp.log(y) - 1 / (2 * y) - mp.digamma(y)) / z

    polynomial(
        "kDigamma",
        "digamma y = log y - 1 / (2 y) - P(1 / y^2) / y^2 for y >= 2. The error is absolute.",
        digamma_excess,
        lambda z: z,
        {"float": (5, 0, 0.25), "double": (17, 0, 0.25)},
    )
    polynomial(
        "kCot",
        "pi r cot(pi r) = P(r^2) for |r| <= 1 / 2. The error is absolute.",
        lambda z: mp.pi * mp.sqrt(z) * mp.cot(mp.pi * mp.sqrt(z)),
        lambda _: 1,
        {"float": (9, 0, 0.25), "double": (17, 0, 0.25)},
        pairs=3,
    )
    comment = "sin(pi r) / (pi r) = P(r^2), likewise."
    series("kSinc", comment, mp.sincpi, lambda _: 0, 0, 0.5, both(6, 10), pairs=3)

    def i0(a: mpf) -> mpf:
        return mp.besseli(0, a)

    print(f"\n/// Where i0 changes its formula.\ninline constexpr double kI0Split = {I0_SPLIT};")
    series("kI0", "I0(a) = P(a^2) below it.", i0, lambda _: 0, 0, I0_SPLIT, both(12, 18), pairs=9)
    polynomial(
        "kScaledI0",
        "sqrt(a) e^-a I0(a) = P(1 / a) above it.",
        lambda w: i0(1 / w) * mp.exp(-1 / w) / mp.sqrt(w),
        lambda _: 2.5,
        {"float": (6, 0, 1 / I0_SPLIT), "double": (21, 0, 1 / I0_SPLIT)},
        pairs=1,
    )
    comment = "x - tanh x = x^3 P(x^2) for |x| <= 1."
    series(
        "kTanhshrink", comment, lambda x: x - mp.tanh(x), lambda _: 0, 3, 1, both(9, 17), pairs=2
    )
    scale = mpf("1.0507009873554804934193349852946")
    constant("kSeluScale", "The factor of selu above 0 (Klambauer and others, 2017).", scale)
    constant("kSeluDepth", "Its factor below 0.", scale * mpf("1.6732632423543772848170429916717"))


def main() -> None:
    print("// Generated by tools/coefficients.py. Polynomials start with their lowest power, and")
    print("// their errors are relative to the function unless it says otherwise.")
    print('#pragma once\n\n#include "stridewise/math/table.h"\n')
    print("namespace stridewise::coefficients {")
    exponentials()
    logarithms()
    circular()
    error_functions()
    normal_distribution()
    gelu()
    inverse_error_functions()
    gamma_functions()
    other_functions()
    print("\n}  // namespace stridewise::coefficients")


if __name__ == "__main__":
    main()
