"""Harvest against pages fetched, as SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from focused.escaping import printable

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 44, 560, 340
_LINE_HEIGHT, _LETTER_WIDTH = 20, 7.5
_MOST_POINTS = 400
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("none", "7 3", "2 3")


def harvest_plot(found: Mapping[str, Sequence[int]]) -> str:
    """A line for each name, from the number of relevant pages that it had after each page."""
    pages = max([1, *map(len, found.values())])
    right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT
    width = round(right + 72 + _LETTER_WIDTH * max(map(len, found), default=0))
    height = max(bottom + 56, _TOP + _LINE_HEIGHT * (len(found) + 1))

    def x(page: int) -> float:
        return round(_LEFT + _WIDTH * page / pages, 1)

    def y(share: float) -> float:
        return round(bottom - _HEIGHT * share, 1)

    title = "Harvest: the share of fetched pages that are relevant"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="13" role="img"><title>{title}</title>',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="24" font-weight="bold">{title}</text>',
        f'<text x="{x(pages) - _WIDTH / 2}" y="{bottom + 42}" text-anchor="middle">Pages fetched</text>',
    ]
    for percent in range(0, 101, 20):
        level = y(percent / 100)
        parts.append(f'<path d="M{_LEFT} {level}H{right}" stroke="#ddd"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{level + 4}" text-anchor="end">{percent}%</text>')
    for page in range(0, pages + 1, _tick(pages)):
        parts.append(f'<path d="M{x(page)} {bottom}v5" stroke="#888"/>')
        parts.append(f'<text x="{x(page)}" y="{bottom + 20}" text-anchor="middle">{page:,}</text>')
    for number, (name, counts) in enumerate(found.items()):
        rounds, colour = divmod(number, len(_COLOURS))
        pen = f'fill="none" stroke="{_COLOURS[colour]}" stroke-width="2" stroke-dasharray="{_DASHES[rounds % 3]}"'
        shown = range(len(counts), 0, -max(1, len(counts) // _MOST_POINTS))
        points = " ".join(f"{x(page)},{y(counts[page - 1] / page)}" for page in shown)
        level = _TOP + _LINE_HEIGHT * number + 6
        parts.append(f'<polyline points="{points}" {pen}/><path d="M{right + 20} {level}h28" {pen}/>')
        parts.append(f'<text x="{right + 56}" y="{level + 4}">{escape(printable(name))}</text>')
    return "\n".join([*parts, "</svg>\n"])


def _tick(pages: int) -> int:
    power: int = 10 ** max(0, math.floor(math.log10(pages / 6)))
    return next(step * power for step in (1, 2, 5, 10) if pages / (step * power) <= 8)
