"""The terms that count for and against a page, in the page's own words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypedDict

from focused.relevance import Judge, Sample
from focused.store import Fate, Page, Store

_LONGEST_TEXT = 100_000


class WeighedTerms(TypedDict):
    pro: list[str]
    contra: list[str]
    rules: list[str]


def weigh_pages(store: Store, judge: Judge, pages: list[Page]) -> Iterator[tuple[int, WeighedTerms]]:
    """By id, for those that have terms. A word is spelt as in the first of the pages that needs it."""
    spellings = defaultdict[str, dict[str, str]](dict)
    for page in pages:
        content = store.contents.get(page.id)
        if page.fate not in Fate.JUDGED or not page.revisable or not (content and content.sample):
            continue
        sample, words = Sample.from_bytes(content.sample), spellings[page.language]
        terms = judge.explain(sample)
        if unspelt := {part for term, _ in terms for part in term.split()} - words.keys():
            found = judge.analyzer.spellings(f"{page.title}\n{content.text[:_LONGEST_TEXT]}", page.language)
            words |= {part: found.get(part, part) for part in unspelt}
        weights = [(" ".join(map(words.__getitem__, term.split())), weight) for term, weight in terms]
        rules = [f"Its score is cut to {share:.0%}: {rule}." for rule, share in judge.penalties(sample).items()]
        pro, contra = ([word for word, weight in weights if sign * weight > 0] for sign in (1, -1))
        yield page.id, WeighedTerms(pro=pro, contra=contra, rules=rules)
