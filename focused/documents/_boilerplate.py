"""A site's own boilerplate: the lines that many of its pages repeat, such as a credit or a call to subscribe.

A text's *outline* has a letter for each of its lines, which says how much repetition it takes to remove it: D if the
model was doubtful, P if it was sure, H for a heading, and K for a line that is always kept. The letter of a line that
is boilerplate is in lower case.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from focused.documents._elements import CODE, HEADING, ROW
from focused.documents._layout import Layout

_DIGIT = re.compile(r"\d")
_SHARE_NEEDED = {"D": 0.3, "H": 0.3, "P": 0.8}
_SURE_FROM, _FEWEST_PAGES, _LONGEST_OUTCOME, _MOST_LINES_COUNTED, _SHORTEST_OWN_TEXT = 0.8, 3, 80, 1000, 100


def outline_of(layout: Layout, content: list[int], chances: list[float]) -> str:
    letters, follows_anchor = [], False
    for block, chance in zip(content, chances, strict=True):
        text, flags = layout.texts[block], layout.flags[block]
        # A section that can be linked to is the author's.
        is_anchor = bool(flags & HEADING and layout.nodes[layout.regions[block]].id)
        if flags & (CODE | ROW) or is_anchor or follows_anchor:
            letters.append("K" * (text.count("\n") + 1))
        elif flags & HEADING:
            letters.append("H")
        elif len(text) <= _LONGEST_OUTCOME and not layout.linked[block] and _may_be_an_outcome(text):
            letters.append("K")
        else:
            letters.append("P" if chance >= _SURE_FROM else "D")
        follows_anchor = is_anchor
    return "".join(letters)


def _may_be_an_outcome(line: str) -> bool:
    """One statement or one figure, such as a verdict or a cooking time. Pages may share it, and it is still theirs."""
    is_one_sentence = line[-1] in ".。" and ". " not in line and "? " not in line and "! " not in line
    return "©" not in line and (is_one_sentence or _DIGIT.search(line) is not None)


def without_boilerplate(text: str, outline: str) -> str:
    if not outline or outline.isupper():
        return text
    return "\n".join(line for line, letter in zip(text.split("\n"), outline, strict=True) if letter.isupper())


class SiteBoilerplate:
    """The lines that are repeated in `texts`, which are pages of one site."""

    def __init__(self, texts: Iterable[str]) -> None:
        # The pages that have a line are the bits of a number.
        pages_with, pages = defaultdict[int, int](int), 0
        for pages, text in enumerate(texts, 1):
            lines, half = text.split("\n"), _MOST_LINES_COUNTED // 2
            for line in map(hash, lines[:half] + lines[-half:]):
                pages_with[line] |= 1 << pages
        least = max(_FEWEST_PAGES, min(_SHARE_NEEDED.values()) * pages)
        repeated = {bits for bits in pages_with.values() if bits.bit_count() >= _FEWEST_PAGES}

        def has_alternative(bits: int) -> bool:
            """Whether most other pages have another line instead, as with "affirmed" and "reversed"."""
            return any(not bits & other and 2 * other.bit_count() > pages - bits.bit_count() for other in repeated)

        shares = {bits: bits.bit_count() / pages for bits in repeated if bits.bit_count() >= least}
        shares = {bits: share for bits, share in shares.items() if not has_alternative(bits)}
        self._shares = {line: shares[bits] for line, bits in pages_with.items() if bits in shares}

    def mark(self, text: str, outline: str) -> str:
        """The outline with this site's boilerplate marked. A page with next to nothing else keeps all its lines."""
        marked, own, is_text_below = [], 0, False
        for line, letter in zip(reversed(text.split("\n")), reversed(outline.upper()), strict=True):
            is_repeated = letter != "K" and self._shares.get(hash(line), 0) >= _SHARE_NEEDED[letter]
            # A repeated heading such as "Ingredients" has the page's own text below it, and stays.
            stays = not is_repeated or (letter == "H" and is_text_below)
            marked.append(letter if stays else letter.lower())
            own, is_text_below = own + len(line) * (not is_repeated), is_text_below or stays
        return "".join(reversed(marked)) if own >= _SHORTEST_OWN_TEXT else outline.upper()
