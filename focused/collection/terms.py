"""The terms that count for and against a page, in the page's own words."""

from functools import cache
from typing import TypedDict

from focused.collection.judging import stored_topics
from focused.collection.records import read_contents
from focused.relevance import Judge, Sample
from focused.store import Content, Fate, Page, Store
from focused.text import Analyzer

_MOST_COUNTED, _MOST_KEYWORDS = 10_000, 8
_MOST_WEIGHED, _MOST_BYTES_WEIGHED = 500, 300_000
"""Pages, and their packed text. Weighing a page takes as long as reading it did."""


class WeighedTerms(TypedDict):
    pro: list[str]
    contra: list[str]
    rules: list[str]


def terms_near_the_threshold(
    store: Store, judge: Judge | None
) -> tuple[dict[int, str], dict[int, WeighedTerms | None]]:
    """By page id, the keywords that it holds, as in "violin ×3, cello ×1", and for fewer pages the weighed terms."""
    lists = [words for it in stored_topics(store) for words in (it.keywords, *it.keywords_by_language.values())]
    keywords = list(dict.fromkeys(word for words in lists for word in words))
    analyzer = judge.analyzer if judge else Analyzer(store.fact("options", {}).get("stemmer", "snowball"), keywords)

    @cache
    def by_term(language: str) -> dict[bytes, str]:
        return {analyzer.keyword_term(keyword, language).encode(): keyword for keyword in keywords}

    pages, room = store.pages.least_sure(_MOST_COUNTED), _MOST_BYTES_WEIGHED
    counted, weighed = dict[int, str](), dict[int, WeighedTerms | None]()
    pages[:_MOST_WEIGHED] = sorted(pages[:_MOST_WEIGHED], key=lambda page: page.fate == Fate.KEPT)
    for page, content in zip(pages, read_contents(store, (page.id for page in pages)), strict=True):
        if content.sample:
            counts = Sample.counts_in(content.sample, terms := by_term(page.language))
            held = sorted((-count, terms[term]) for term, count in counts.items())
            counted[page.id] = ", ".join(f"{keyword} ×{-count}" for count, keyword in held[:_MOST_KEYWORDS])
        if judge and len(weighed) < _MOST_WEIGHED and room > 0:
            room -= len(content.packed_text)
            weighed[page.id] = weigh_terms(judge, page, content)
    return counted, weighed


def weigh_terms(judge: Judge, page: Page, content: Content) -> WeighedTerms | None:
    """None for a page that the judge has no say in."""
    if page.fate not in Fate.JUDGED or not page.revisable or not content.sample:
        return None
    sample = Sample.from_bytes(content.sample)
    terms, text = judge.explain(sample), f"{page.title}\n{content.text}"
    stems = {stem for term, _ in terms for stem in term.split()}
    # Only words that start as a stem does are read, unless a stem has lost an accent there.
    starts = {stem[:2] for stem in stems}
    words = judge.analyzer.spellings(" ".join(it for it in text.lower().split() if it[:2] in starts), page.language)
    words = words if stems <= words.keys() else judge.analyzer.spellings(text, page.language)
    weights = [(" ".join(words.get(stem, stem) for stem in term.split()), weight) for term, weight in terms]
    pro, contra = ([word for word, weight in weights if sign * weight > 0] for sign in (1, -1))
    rules = [f"Its score is cut to {share:.0%}: {rule}." for rule, share in judge.penalties(sample).items()]
    return WeighedTerms(pro=pro, contra=contra, rules=rules)
