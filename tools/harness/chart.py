"""Draws speed-ups as bars from 1, on a logarithmic axis, in SVG."""

import math
from collections.abc import Mapping
from html import escape

COLOURS = ["#1f6fb4", "#9db4c8"]  # From the last series back.
TICKS = [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 10, 25, 100]
WIDTH, TOP, BAR, GAP, MARGIN = 760, 84, 12, 8, 48


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def draw(title: str, machine: str, series: Mapping[str, Mapping[str, float]]) -> str:
    """Cases are sorted by the last series, which must have them all."""
    last = list(series.values())[-1]
    cases = sorted(last, key=last.__getitem__, reverse=True)
    values = [value for each in series.values() for value in each.values()]
    low, high = min(0.9, *values), max(1.1, *values)
    labels = 16 + 7 * max(map(len, cases))
    scale = (WIDTH - labels - 2 * MARGIN) / math.log(high / low)
    row = BAR * len(series) + GAP
    bottom = TOP + row * len(cases)

    def x_of(value: float) -> float:
        return labels + MARGIN + scale * math.log(value / low)

    parts = [
        rectangle(0, 0, WIDTH, bottom + 48, "white"),
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 45, machine, 'fill="#555"'),
        text(x_of(math.sqrt(low * high)), bottom + 38, "times faster", 'text-anchor="middle"'),
    ]
    for tick in (tick for tick in TICKS if low <= tick <= high):
        parts.append(rectangle(x_of(tick), TOP - 4, 1, bottom - TOP + 4, "#ddd"))
        parts.append(text(x_of(tick), bottom + 16, f"{tick:g}", 'text-anchor="middle"'))
    for place, case in enumerate(cases):
        y = TOP + place * row + (row - GAP) / 2 + 4
        parts.append(text(labels, y, case, 'text-anchor="end"'))
    for index, (name, each) in enumerate(series.items()):
        colour = COLOURS[(len(series) - 1 - index) % len(COLOURS)]
        if len(series) > 1:
            parts += [rectangle(16 + 160 * index, 57, 12, 12, colour)]
            parts += [text(33 + 160 * index, 67, name)]
        for case, value in each.items():
            y = TOP + cases.index(case) * row + index * BAR
            left, right = sorted((x_of(1), x_of(value)))
            parts.append(rectangle(left, y, right - left, BAR - 1, colour))
            x, anchor = (right + 4, "start") if value >= 1 else (left - 4, "end")
            parts.append(text(x, y + 9, f"{value:.2f}", f'font-size="10" text-anchor="{anchor}"'))
    parts.append(rectangle(x_of(1), TOP - 4, 1, bottom - TOP + 4, "#333"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 48}" '
        'font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )
