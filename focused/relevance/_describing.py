"""A topic's words: its own, and those derived from its sentence (`about`) or its example pages (`like`)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from focused.documents import Document, detect_language
from focused.errors import InputError
from focused.relevance._arrays import unit
from focused.relevance._sample import make_sample, tfidf
from focused.text import RAREST, Analyzer, is_unspaced, split_unspaced, stop_words, word_embedder
from focused.topics import Topic

_MOST_PARTS = _KEYWORDS_FROM_PAGES = 12
_EXCLUSION = re.compile(
    r"(?:(?:(?:\bbut|[,;.(]|^) *(?:not(?! only| just| least)|no(?! longer|[-.]))|"
    r"[;.] *(?:ignore|skip|leave out|exclude|avoid)|"
    r"\b(?:nothing (?:about|on)|except|excluding|rather than|not interested in|(?:do not|don['\u2019]t) (?:want|need)|"
    r"aber (?:nicht|keine?)|mais pas|sauf|pero no|excepto|ma non|mas não|maar niet|но не|αλλά όχι))\b|但?不(?:包括|要))"
    r"((?:(?!, and (?:how|why|what|where|who|also)\b)[^.;)。])*)",
    re.I,
)
# How people ask for a topic, which says nothing about it.
_REQUEST = re.compile(
    r"\b(?:(?:(?:web ?)?(?:pages?|sites?)|articles?|(?:blog )?posts?|blogs?|stories|news|documents?|information|"
    r"material|content|texts?|writing|coverage|resources) +(?=about|on\b|that|which|regarding|concerning|related|"
    r"discussing|covering|describing|explaining|dealing)\w+|(?:i|we)(?: am|'m| are|'re)? +(?:want|need|looking|"
    r"interested|would like)|(?:i|we)'d like|everything|not least|"
    r"^(?:please )?(?:find|collect|gather|crawl)|^(?:web ?)?pages)\b"
    r"(?: to (?:find|collect|read|know|learn|see|get)\b)?",
    re.I,
)
# A quotation, a word with its symbols, as in "C++", ".NET" and "9/11", or a mark that ends a phrase.
_TOKEN = re.compile(
    r"[\"“]\w[^\"“”]{1,60}[\"”]|(?:(?<!\S)\.)?[^\s,;:.!?()\"“”'’\-–—，。、；：]+(?:[.:][^\W_]+)*|['’]\w*|[,;:.!?()，。、；：]"
)
_OR = frozenset({"or", "oder", "ou", "o", "или", "ή", "或", "或者"})
_AND = frozenset({"and", "und", "et", "y", "e", "и", "και", "和", "与"})
_COMMAS = frozenset(",，、")
_FUNCTION_WORDS = frozenset("的 了 想 找 文章 网页 について に関する 의 에 을 를 은 는 이 가 와 과 대한".split())  # noqa: SIM905
_EVERYDAY_RARITY, _RARITY_GAP, _SURNAME_RARITY, _TELLING_RARITY = 1.5, 3.0, 3.5, 4.5
_PHRASE_BONUS, _PART_OF_A_NAME, _AKIN = 0.5, 0.7, 0.33


class Part(NamedTuple):
    """Something that a page on the topic holds, in any of these words."""

    words: dict[str, float]
    """How much a mention of each counts."""
    is_name: bool = False


def all_keywords(topic: Topic) -> list[str]:
    return [*topic.keywords, *(word for words in topic.keywords_by_language.values() for word in words)]


def keywords_in(topic: Topic, language: str) -> list[str]:
    """A language without keywords of its own gets those of all languages."""
    own = topic.keywords_by_language.get(language)
    return [*topic.keywords, *own] if own else all_keywords(topic)


def protected_words(topics: Iterable[Topic]) -> list[str]:
    """What an analyzer must leave whole for these topics."""
    lists = (words for it in topics for words in (all_keywords(it), it.unwanted, it.places, *required_words(it)))
    return sorted({word for words in lists for word in words})


def required_words(topic: Topic) -> list[list[str]]:
    """A kept page holds one of each list."""
    return [[word.strip() for word in words.split("|")] for words in topic.required]


def read_sentence(text: str, stemmer: str = "snowball") -> tuple[list[Part], list[str]]:
    """Its parts, and its unwanted words.

    >>> parts, unwanted = read_sentence("Pages about jazz concerts in New York or Lisbon, but not tickets")
    >>> [list(part.words) for part in parts], unwanted
    ([['jazz', 'jazz concerts'], ['concerts', 'jazz concerts'], ['New York', 'Lisbon']], ['tickets'])
    """
    analyzer, language = Analyzer(stemmer), detect_language(text, "und")
    # A few English words are easily taken for another language, where "war" may be a stop word.
    if text.isascii() and _misfit(text, "en", analyzer) <= _misfit(text, language, analyzer) + 1:
        language = "en"
    reader = _Reader(analyzer, language)
    parts = reader.parts(_REQUEST.sub(" . ", _EXCLUSION.sub(" . ", text)))
    excluded = reader.parts(_REQUEST.sub(" ", " . ".join(f", {each}" for each in _EXCLUSION.findall(text))))
    wanted = {analyzer.keyword_term(word, language) for part in parts for word in part.words}
    words = dict.fromkeys(word for part in excluded for word, share in part.words.items() if share == 1)
    return parts, [word for word in words if analyzer.keyword_term(word, language) not in wanted]


def _misfit(text: str, language: str, analyzer: Analyzer) -> int:
    """The right language has more of the text's words as stop words, and fewer missing from its word list."""
    rarities = analyzer.rarities(analyzer.terms(text, language), language)
    return len(rarities) + rarities.count(RAREST)


class _Unit(NamedTuple):
    """A word, a name or a quotation, and the tokens between it and the one before."""

    text: str
    is_name: bool
    is_lower: bool
    gap: set[str]


class _Reader(NamedTuple):
    analyzer: Analyzer
    language: str

    def parts(self, text: str) -> list[Part]:
        units = list(self._units(text))
        parts: list[Part] = []
        in_list, has_conjunction = False, any(it.gap & (_AND | _OR) for it in units)
        for before, this in zip([None, *units], units, strict=False):
            words = {this.text: 1.0}
            if this.is_name and " " in this.text:  # "Obama" stands for "Barack Obama", but not "York" for "New York".
                rarities = {word: self._rarity(word) for word in this.text.split() if word.istitle()}
                if max(rarities.values(), default=0) > _TELLING_RARITY:
                    words |= {word: _PART_OF_A_NAME for word, rarity in rarities.items() if rarity > _SURNAME_RARITY}
            # Any one will do of "a or b", of "a, b and c", and of "food and drink", but not of "jazz, Lisbon, 2019".
            narrows = before is not None and (
                this.text.isdigit() != before.text.isdigit()
                or (this.is_name and before.is_lower and not has_conjunction)
            )
            in_list = before is not None and bool(
                this.gap & _OR
                or (this.gap & _COMMAS and this.gap <= _COMMAS | _AND and not narrows)
                or (this.gap and this.gap <= _AND and (in_list or self._are_akin(before.text, this.text)))
            )
            if in_list:
                parts[-1] = Part(parts[-1].words | words, parts[-1].is_name and this.is_name)
                continue
            if before and not (this.gap or this.is_name or before.is_name or this.text.isdigit()):
                phrase = ("" if is_unspaced(this.text) else " ").join([before.text, this.text])
                parts[-1].words[phrase] = words[phrase] = _PHRASE_BONUS
            parts.append(Part(words, this.is_name))
        firsts = (self.analyzer.keyword_term(next(iter(it.words)), self.language) or str(it) for it in parts[::-1])
        by_first = dict(zip(firsts, parts[::-1], strict=True))
        rarest = sorted(by_first.values(), key=lambda part: (not part.is_name, -self._rarity(next(iter(part.words)))))
        return [part for part in parts if any(part is kept for kept in rarest[:_MOST_PARTS])]

    def _units(self, text: str) -> Iterator[_Unit]:
        tokens = [word for token in _TOKEN.findall(text) for word in split_unspaced(token, self.language)]
        rarities = list(map(self._rarity, tokens))
        # Everyday words are left out if the sentence has much rarer ones.
        least = max(min(_EVERYDAY_RARITY, max(rarities, default=0) - _RARITY_GAP), 1e-9)
        # Capitals mark no name in a headline, nor in German.
        has_names = self.language != "de" and any(map(str.islower, tokens))
        gap: set[str] = set()
        place = 0
        while place < len(tokens):
            end = place + 1
            while has_names and end < len(tokens) and tokens[place][0].isupper() and tokens[end][0].isupper():
                end += 1
            opens = place == 0 or tokens[place - 1] in ".!?"
            if opens and rarities[place] < _TELLING_RARITY and any(rarities[place + 1 : end]):
                end = place + 1  # As in "The Kashmir" or "Using Python".
            words = " ".join(tokens[place:end])
            is_name = end > place + 1 or words[0] in '"“' or (has_names and not opens and words[0].isupper())
            if (is_name and len(words) > 1) or rarities[place] >= least:
                is_plain = not is_name and words.istitle() and words.isalpha()
                yield _Unit(words.lower() if is_plain else words.strip('"“”'), is_name, words.islower(), gap)
                gap = set()
            else:
                gap.add(words.lower())
            place = end

    def _rarity(self, word: str) -> float:
        """0 for a stop word."""
        if is_unspaced(word) and (word in stop_words(self.language) or word in _FUNCTION_WORDS):
            return 0.0
        is_literal = word[-1] in "+#" or (word.isupper() and word not in "AI") or word == "AI" or is_unspaced(word)
        terms = self.analyzer.terms(word, self.language)
        return max(self.analyzer.rarities(terms, self.language), default=_TELLING_RARITY * is_literal)

    def _are_akin(self, word: str, other: str) -> bool:
        first, second = word_embedder().embed([word, other])
        return bool(first @ second > _AKIN)


def with_terms_of_sentence(topic: Topic, stemmer: str) -> tuple[Topic, list[Part]]:
    """The topic with the words of `about` as keywords, and those after "but not" as unwanted terms."""
    if topic.about.strip().startswith(("http://", "https://")) and len(topic.about.split()) == 1:
        raise InputError(f"about is an address: {topic.about!r}. Give example pages as `like`.")
    parts, unwanted = read_sentence(topic.about, stemmer) if topic.about else ([], [])
    if not (parts or all_keywords(topic) or topic.like or topic.dictionary or topic.examples):
        parts = [Part(dict.fromkeys(words, 1.0)) for words in required_words(topic)]
        if topic.about and not parts:
            raise InputError(f"about holds no telling word: {topic.about!r}. Name the subject, like 'history of jazz'.")
    keywords = tuple(dict.fromkeys([*topic.keywords, *(word for part in parts for word in part.words)]))
    return replace(topic, keywords=keywords, unwanted=tuple(dict.fromkeys([*topic.unwanted, *unwanted]))), parts


def with_terms_of_pages(topic: Topic, pages: Sequence[Document], analyzer: Analyzer) -> Topic:
    """The topic with a short list of keywords filled up from its example pages, in each of their languages."""
    room, words = _KEYWORDS_FROM_PAGES - len(topic.keywords), list(topic.keywords)
    for language in dict.fromkeys(page.language for page in pages) if room > 0 else ():
        weights, spellings = defaultdict[str, float](float), dict[str, str]()
        for page in (page for page in pages if page.language == language):
            spellings = analyzer.spellings(f"{page.title}\n{page.text}", language) | spellings
            terms, own = tfidf(make_sample(page, analyzer), analyzer)
            for term, weight in zip(terms, unit(own).tolist(), strict=True):
                weights[term] += weight**0.5  # Summing roots favours the terms that the pages share.
        taken = {analyzer.keyword_term(word, language) for word in (*words, *topic.unwanted)}
        free = (term for term in weights if term in spellings and term not in taken and not term[0].isdigit())
        words += [spellings[term] for term in sorted(free, key=lambda term: -weights[term])[:room]]
    return replace(topic, keywords=tuple(words))
