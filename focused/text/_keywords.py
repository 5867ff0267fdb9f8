"""Finds the keywords that splitting text into words would miss: "IT", "C++", "The Who", and those in compounds."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from os.path import commonprefix

from focused.text._word_lists import stop_words, word_bands
from focused.text._words import any_of, fold, is_unspaced, spaced_chunks, words

_SYMBOLIC = re.compile(r"\w[+#]+$|^\.\w|\w[/&.:@]\w", re.ASCII)
# What may stand between two parts, as the "s" does in "Schifffahrtsmuseum".
LINKS = {
    "de": ("s", "es", "n", "en", "e", "er", "ens"), "nl": ("s", "e", "en", "er"), "sv": ("s", "e", "o", "u"),
    "da": ("s", "e"), "no": ("s", "e"), "nb": ("s", "e"), "nn": ("s", "e"), "is": ("s", "a", "ar", "u"), "fi": ("n",),
    "hu": (),
}  # fmt: skip
# Word lists hold these endings as words, but "Wachstum" is not about "Wachs".
_SUFFIXES = frozenset({
    "bar", "chen", "haft", "heit", "isch", "keit", "lein", "lich", "ling", "los", "sam", "schaft", "tion", "tum", "ung",
    "baar", "heid", "lijk", "ing", "ning", "het", "lig", "else", "ist", "ion", "ten", "ter", "ell", "ner", "ler",
})  # fmt: skip
_SHORTEST_PART = 3
# Bands of the word list: 450 is one word in 30,000. Rarer words of three letters are mostly names and abbreviations.
_RAREST_SHORT_PART = 450
_LONGEST_ENDING = 5
_SHORTEST_UNMISTAKABLE = 7
"""A keyword this long is not inside a word by chance, so the rest may be a word that no list has."""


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


class Compounds:
    """A word holds a keyword only if its rest is made of words too. So "Tonart" holds "Art", and "Start" doesn't."""

    def __init__(self, language: str, keywords: Iterable[str], stem: Callable[[str], str]) -> None:
        self._language, self._stem, self._links = language, stem, ("", *LINKS[language])
        self._keywords = {stem(word): word for word in keywords if len(word) >= _SHORTEST_PART}
        roots = {commonprefix([fold(word), term]) for term, word in self._keywords.items()}  # noqa: RUF071
        self._starts = re.compile(f"(?=({any_of(roots) if roots else '(?!)'}))")
        self._longest = max(map(len, self._keywords.values()), default=0) + _LONGEST_ENDING

    def keywords_in(self, word: str) -> Iterator[str]:
        """The terms of the keywords that are parts of a folded word. A keyword itself is not split."""
        for found in self._starts.finditer(word):
            start, is_unmistakable = found.start(), len(found[1]) >= _SHORTEST_UNMISTAKABLE
            if self._stem(word) in self._keywords or (start and not self._is_a_part(word[:start], is_unmistakable)):
                continue
            for end in range(start + _SHORTEST_PART, min(start + self._longest, len(word)) + 1):
                if (term := self._stem(word[start:end])) in self._keywords:
                    rests = [word[end + len(link) :] for link in self._links if word.startswith(link, end)]
                    if end == len(word) or any(self._is_a_part(rest, is_unmistakable) for rest in rests):
                        yield term

    def _is_a_part(self, text: str, may_be_unlisted: bool) -> bool:
        """Whether the text is one or more words, with links between them."""
        if may_be_unlisted and len(text) > _SHORTEST_PART and text not in _SUFFIXES:
            return True
        known, starts = _known_words(self._language), {0}
        for start in range(len(text)):
            for end in range(start + _SHORTEST_PART, len(text) + 1) if start in starts else ():
                # Short words fit by chance, so one counts only if it is all of the text.
                if text[start:end] in known and (end - start > _SHORTEST_PART or len(text) <= _SHORTEST_PART + 1):
                    starts.update(end + len(link) for link in self._links if text.startswith(link, end))
        return bool(text) and len(text) in starts


@lru_cache(maxsize=len(LINKS))
def _known_words(language: str) -> frozenset[str]:
    listed = ((band, fold(word)) for band, words in enumerate(word_bands(language)) for word in words)
    parts = {word for band, word in listed if len(word) > _SHORTEST_PART or band <= _RAREST_SHORT_PART}
    # A first part may lose its last "e", as in "Schulhof".
    parts |= {word[:-1] for word in parts if word.endswith("e") and len(word) > _SHORTEST_PART}
    # Stop lists hold nouns too, as "Jahr" and "Zeit", so only their short words are left out.
    return frozenset(parts - _SUFFIXES - {word for word in stop_words(language) if len(word) <= _SHORTEST_PART})
