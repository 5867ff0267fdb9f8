"""Keywords that splitting and the stop list would destroy: "IT", "C++", "9/11", "The Who"."""

import re
from collections.abc import Iterable

from focused.text._stop_words import stop_words
from focused.text._words import chunks, fold, is_unspaced

_SYMBOLIC = re.compile(r"\w[+#]+$|^\.\w|\w[/&.:@]\w", re.ASCII)


class Literals:
    """Swaps each such keyword in a text for a stand-in word that comes through splitting whole."""

    def __init__(self, keywords: Iterable[str]) -> None:
        found = dict(literal for keyword in keywords for literal in _literals_in(keyword))
        ordered = sorted(found, key=lambda spelling: (-len(spelling), spelling))
        self._stand_ins = [f" 0literal{index}x " for index in range(len(ordered))]
        self.terms = {
            stand_in.strip().encode(): spelling if found[spelling] else fold(spelling)
            for stand_in, spelling in zip(self._stand_ins, ordered, strict=True)
        }
        """The term of each stand-in."""
        choices = "|".join(f"({_pattern(spelling, found[spelling])})" for spelling in ordered)
        self._pattern = re.compile(rf"(?<![A-Za-z0-9À-ɏ])(?:{choices})(?![A-Za-z0-9À-ɏ])") if ordered else None

    def protect(self, text: str) -> str:
        if self._pattern is None:
            return text
        return self._pattern.sub(lambda match: self._stand_ins[(match.lastindex or 1) - 1], text)


def _pattern(spelling: str, case_matters: bool) -> str:
    pattern = r"\s+".join(map(re.escape, spelling.split()))
    if len(spelling) == 1:
        pattern += "(?![+#'’])"  # "C" is not in "C++", nor "I" in "I'm".
    return pattern if case_matters else f"(?i:{pattern})"


def _is_dropped(word: str) -> bool:
    parts = [fold(chunk.decode()) for chunk in chunks(word)]
    return bool(parts) and not is_unspaced(word) and all(len(part) < 2 or part in stop_words("en") for part in parts)


def _literals_in(keyword: str) -> Iterable[tuple[str, bool]]:
    """Each literal of a keyword, and whether its capitals tell it from an everyday word."""
    parts = [part.strip(",;()\"'") for part in keyword.split()]
    if len(parts) > 1 and all(_is_dropped(part) and not _SYMBOLIC.search(part) for part in parts):
        yield " ".join(parts), not keyword.islower()
        return
    for part in parts:
        if _SYMBOLIC.search(part):
            yield part, False
        elif _is_dropped(part) and (part.isupper() or part.isdigit()):
            yield part, True
        elif _is_dropped(part) and len(parts) == 1:
            yield part, False
