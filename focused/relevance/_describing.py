"""Keywords for a topic that was given as a sentence (`about`) or as example pages (`like`)."""

import math
from collections.abc import Sequence
from dataclasses import replace

from focused.documents import Document
from focused.errors import InputError
from focused.relevance._query import all_keywords, required_words
from focused.relevance._sentence import Part, Sentence, read_sentence
from focused.relevance._vectors import tfidf, unit
from focused.text import Analyzer
from focused.topics import Topic

_KEYWORDS_FROM_PAGES = 12


def with_terms_of_sentence(topic: Topic, stemmer: str) -> tuple[Topic, Sentence]:
    """The topic with the words of `about` as keywords, and those after "but not" as unwanted terms."""
    if topic.about.strip().startswith(("http://", "https://")) and len(topic.about.split()) == 1:
        raise InputError(f"about is an address: {topic.about!r}. Give example pages as `like`.")
    parts, unwanted = read_sentence(topic.about, stemmer) if topic.about else Sentence([], [])
    if not (parts or all_keywords(topic) or topic.like or topic.dictionary or topic.examples):
        parts = [Part(dict.fromkeys(words, 1.0)) for words in required_words(topic)]
        if topic.about and not parts:
            raise InputError(f"about holds no telling word: {topic.about!r}. Name the subject, like 'history of jazz'.")
    keywords = tuple(dict.fromkeys([*topic.keywords, *(word for part in parts for word in part.words)]))
    described = replace(topic, keywords=keywords, unwanted=tuple(dict.fromkeys([*topic.unwanted, *unwanted])))
    return described, Sentence(parts, unwanted)


def with_terms_of_pages(topic: Topic, pages: Sequence[Document], analyzer: Analyzer) -> Topic:
    """The topic with a short list of keywords filled up from its example pages, in each of their languages."""
    room = _KEYWORDS_FROM_PAGES - len(topic.keywords)
    words = list(topic.keywords)
    for language in dict.fromkeys(page.language for page in pages) if room > 0 else ():
        taken = {analyzer.keyword_term(word, language) for word in (*words, *topic.unwanted)}
        shared = _shared_words([page for page in pages if page.language == language], analyzer, language)
        words += [word for term, word in shared.items() if term not in taken][:room]
    return replace(topic, keywords=tuple(words))


def _shared_words(pages: Sequence[Document], analyzer: Analyzer, language: str) -> dict[str, str]:
    """The spelling of each of the pages' terms, the heaviest first. Summing roots favours those that they share."""
    weights: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for page in pages:
        text = f"{page.title}\n{page.text}"
        spellings = analyzer.spellings(text, language) | spellings
        counts = analyzer.counts(text, language)
        for term, weight in zip(counts, unit(tfidf(counts, language, analyzer)).tolist(), strict=True):
            weights[term] = weights.get(term, 0.0) + math.sqrt(weight)
    words = (term for term in weights if term in spellings and not term[0].isdigit())
    return {term: spellings[term] for term in sorted(words, key=lambda term: -weights[term])}
