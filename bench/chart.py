"""The README's chart: a dot per case and a bar per group, on a logarithmic axis."""

import math
import statistics

LEFT, TOP, ROW, WIDTH = 190, 46, 21, 820
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]


def position(ratio: float) -> float:
    doublings = math.log2(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0])
    return round(LEFT + doublings * (WIDTH - LEFT - 80) / (len(TICKS) - 1), 1)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def draw(ratios: dict[str, list[float]], setting: str) -> str:
    bottom = TOP + ROW * len(ratios)
    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 26}" fill="white"/>',
        text(WIDTH / 2, 18, "Speed against the fastest peer: each case, and the geometric mean"),
        text(WIDTH / 2, 35, setting),
    ]
    for tick in TICKS:
        colour = "#333" if tick == 1 else "#ddd"
        shapes.append(f'<path d="M{position(tick)} {TOP}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(position(tick), bottom + 16, f"{tick}x"))
    for row, (group, values) in enumerate(ratios.items()):
        y, mean = TOP + ROW * (row + 0.5), statistics.geometric_mean(values)
        shapes += [
            text(LEFT - 10, y + 4, group, "end"),
            f'<path d="M{position(1)} {y}H{position(mean)}" stroke="#9cc7e8" stroke-width="15"/>',
            *(
                f'<circle cx="{position(value)}" cy="{y}" r="3" fill="#14507a" opacity="0.6"/>'
                for value in values
            ),
            text(WIDTH - 10, y + 4, f"{mean:.2f}x", "end"),
        ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 26}" '
        'font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
