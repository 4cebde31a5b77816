"""Polynomials with the least worst error, by Remez's exchange method on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise

from mpmath import mp, mpf

mp.prec = 300
Function = Callable[[mpf], mpf]


@dataclass
class Point:
    x: mpf
    target: mpf
    weight: mpf

    def error(self, coefficients: list[mpf]) -> mpf:
        value = mpf(0)
        for coefficient in reversed(coefficients):
            value = value * self.x + coefficient
        return (value - self.target) * self.weight


def rounded(value: mpf, digits: int) -> mpf:
    with mp.workprec(digits):
        return +value


def equioscillating(reference: list[Point]) -> list[mpf]:
    """The polynomial whose errors at these points are equal and alternate in sign."""
    count = len(reference) - 1
    rows = [
        [*(point.x**power for power in range(count)), (-1) ** i / point.weight]
        for i, point in enumerate(reference)
    ]
    return list(mp.lu_solve(rows, [point.target for point in reference]))[:count]


def exchanged(reference: list[Point], worst: Point, coefficients: list[mpf]) -> list[Point]:
    """The reference with `worst` in place of another point, so that the signs still alternate."""
    points = sorted([*reference, worst], key=lambda point: point.x)
    for left, right in pairwise(points):
        if left.error(coefficients) * right.error(coefficients) > 0:
            points.remove(left if right is worst else right)
            return points
    return points[:-1] if points[0] is worst else points[1:]


def best_polynomial(points: list[Point], count: int) -> list[mpf]:
    reference = [points[(3 * i + 1) * len(points) // (3 * count + 3)] for i in range(count + 1)]
    while True:
        coefficients = equioscillating(reference)
        level = 1.01 * abs(reference[0].error(coefficients))
        errors = [(point.error(coefficients), point) for point in points]
        runs = groupby(errors, key=lambda pair: pair[0] > 0)
        peaks = [max(run, key=lambda pair: abs(pair[0])) for _, run in runs]
        above = sorted(
            (pair for pair in peaks if abs(pair[0]) > level), key=lambda pair: abs(pair[0])
        )
        if not above:
            return coefficients
        for _, point in above:
            reference = exchanged(reference, point, coefficients)


def fit(
    function: Function, weight: Function, interval: tuple[float, float], digits: list[int]
) -> tuple[list[mpf], mpf]:
    """Returns coefficients with these numbers of digits, and their worst weighted error.

    After each coefficient is rounded, the later ones are fitted again to make up for it.
    """
    low, high = interval
    size = 400
    grid = [low + (high - low) * mp.sinpi(mpf(2 * i + 1) / (4 * size)) ** 2 for i in range(size)]
    points = rest = [Point(x, function(x), abs(weight(x))) for x in grid]
    coefficients = []
    for index, width in enumerate(digits):
        first = rounded(best_polynomial(rest, len(digits) - index)[0], width)
        coefficients.append(first)
        rest = [Point(p.x, (p.target - first) / p.x, p.weight * abs(p.x)) for p in rest]
    return coefficients, max(abs(point.error(coefficients)) for point in points)
