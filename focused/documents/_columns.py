"""Reading order for a PDF page that draws its columns of text row by row."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any

_MOST_BOXES, _FEWEST_LINES, _SHORTEST_LINE, _FAR = 5000, 3, 18, 1e6
_Box = tuple[float, ...]  # Left, bottom, right, top, and its place in the order of drawing.
_Spans = list[tuple[float, float]]


def page_text(text_page: Any) -> str:
    """PDFium's text, in the order of drawing, but with columns of prose one after the other."""
    drawn, count = str(text_page.get_text_range()), text_page.count_rects()
    boxes = [(*text_page.get_rect(index), index) for index in range(count if count <= _MOST_BOXES else 0)]
    parts, top = [], _FAR
    for band, spans in _bands(boxes):
        edges = [-_FAR, *((left[1] + right[0]) / 2 for left, right in pairwise(spans)), _FAR]
        order = [sum(edge < box[0] for edge in edges) for box in sorted(band, key=lambda box: box[4])]
        if sum(later < earlier for earlier, later in pairwise(order)) < _FEWEST_LINES - 1:
            continue  # Its columns are drawn one after the other.
        high, low = max(box[3] for box in band), min(box[1] for box in band)
        columns = [text_page.get_text_bounded(left, low, right, high) for left, right in pairwise(edges)]
        if all(map(_is_prose, columns)):
            parts += [text_page.get_text_bounded(-_FAR, high + 0.01, _FAR, top), *columns]
            top = low - 0.01
    text = "\n".join(filter(None, [*parts, text_page.get_text_bounded(-_FAR, -_FAR, _FAR, top)]))
    # Lines that touch could give a letter to two parts.
    return text if parts and sum(map(str.isalnum, text)) == sum(map(str.isalnum, drawn)) else drawn


def _bands(boxes: list[_Box]) -> Iterator[tuple[list[_Box], _Spans]]:
    """Runs of rows that have the same gutters, with the spans of their columns."""
    rows, bottom = list[list[_Box]](), _FAR
    for box in sorted(boxes, key=lambda box: -box[3]):
        rows += [[]] * (box[3] < bottom)
        rows[-1].append(box)
        bottom = min(bottom, box[1])
    gutter, band, spans = median([box[3] - box[1] for box in boxes] or [0]), list[_Box](), _Spans()
    for row in rows:
        own = _merged([(box[0], box[2]) for box in row], gutter)
        joined = _merged(spans + own, gutter)
        if len(joined) == len(spans) > 1:
            band, spans = band + row, joined
        else:
            yield band, spans
            band, spans = row, own
    yield band, spans


def _merged(spans: _Spans, gutter: float) -> _Spans:
    merged: _Spans = []
    for left, right in sorted(spans):
        if merged and left - merged[-1][1] < gutter:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _is_prose(column: str) -> bool:
    """A table's cells are short, or each starts anew. Most lines of prose are long and go on with a sentence."""
    lines = [line.strip() for line in column.splitlines() if line.strip()]
    going_on = sum(len(line) >= _SHORTEST_LINE and line[0].isalpha() and not line[0].isupper() for line in lines)
    return len(lines) >= _FEWEST_LINES and 5 * going_on >= 2 * len(lines)
