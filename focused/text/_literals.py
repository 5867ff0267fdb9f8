"""Keywords that splitting and the stop list would destroy: "IT", "C++", "9/11", "The Who"."""

import re
from collections.abc import Iterable

from focused.text._word_lists import stop_words
from focused.text._words import any_of, fold, is_unspaced, spaced_chunks, words

_SYMBOLIC = re.compile(r"\w[+#]+$|^\.\w|\w[/&.:@]\w", re.ASCII)


class Literals:
    """Swaps each such keyword in a text for a stand-in word that comes through splitting whole."""

    def __init__(self, keywords: Iterable[str]) -> None:
        found = dict(literal for keyword in keywords for literal in _literals_in(keyword))
        exact = [spelling for spelling, case_matters in found.items() if case_matters]
        any_case = [spelling.lower() for spelling, case_matters in found.items() if not case_matters]
        self._stand_ins = {spelling: f" 0literal{index}x " for index, spelling in enumerate([*exact, *any_case])}
        self.terms = {
            stand_in.strip().encode(): spelling if found.get(spelling) else fold(spelling)
            for spelling, stand_in in self._stand_ins.items()
        }
        """The term of each stand-in."""
        choices = "|".join([f"(?i:{any_of(any_case)})"] * bool(any_case) + [any_of(exact)] * bool(exact))
        choices = choices.replace("\\ ", r"\s+")
        # "C" is not in "C++", nor "I" in "I'm".
        whole = rf"(?<![A-Za-z0-9À-ɏ])(?:{choices})(?![A-Za-z0-9À-ɏ])(?!(?<=\b\w)(?<![/&.:@]\w)[+#'’])"
        self._pattern = re.compile(whole) if found else None

    def protect(self, text: str) -> str:
        return self._pattern.sub(self._stand_in, text) if self._pattern else text

    def _stand_in(self, match: re.Match[str]) -> str:
        spelling = " ".join(match[0].split())
        return self._stand_ins.get(spelling) or self._stand_ins.get(spelling.lower(), spelling)


def _is_dropped(word: str) -> bool:
    parts = list(map(fold, words(spaced_chunks(word))))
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
