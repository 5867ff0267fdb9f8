"""The terms that count for and against a page, in the page's own words."""

from collections.abc import Iterator
from typing import TypedDict

from focused.relevance import Judge, Sample
from focused.store import Content, Fate, Page

_PLACES, _AROUND = 4, 30
"""A term is spelt from so many characters around its first places in the text."""


class WeighedTerms(TypedDict):
    pro: list[str]
    contra: list[str]
    rules: list[str]


def weigh_terms(judge: Judge, page: Page, content: Content) -> WeighedTerms | None:
    """None for a page that the judge has no say in."""
    if page.fate not in Fate.JUDGED or not page.revisable or not content.sample:
        return None
    sample = Sample.from_bytes(content.sample)
    terms, text = judge.explain(sample), f" {page.title} {content.text} ".lower()
    stems = dict.fromkeys(stem for term, _ in terms for stem in term.split())
    words = judge.analyzer.spellings(" ".join(it for stem in stems for it in _passages(text, stem)), page.language)
    if not stems.keys() <= words.keys():  # A stem may have lost its accents.
        words = judge.analyzer.spellings(text, page.language) | words
    weights = [(" ".join(words.get(stem, stem) for stem in term.split()), weight) for term, weight in terms]
    pro, contra = ([word for word, weight in weights if sign * weight > 0] for sign in (1, -1))
    rules = [f"Its score is cut to {share:.0%}: {rule}." for rule, share in judge.penalties(sample).items()]
    return WeighedTerms(pro=pro, contra=contra, rules=rules)


def _passages(text: str, stem: str) -> Iterator[str]:
    """Whole words around the places where a word starts as the stem does. A stemmer may change its last letter."""
    start, place = f" {stem[:-1] if len(stem) > 3 else stem}", -1
    for _ in range(_PLACES):
        if (place := text.find(start, place + 1)) < 0:
            return
        yield text[place : place + len(start) + _AROUND].rpartition(" ")[0]
