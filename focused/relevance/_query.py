"""A topic as terms of one language: its parts, its dictionary, and the rules that cut a page's score."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any

import numpy as np

from focused.relevance._arrays import Floats
from focused.relevance._describing import Part, keywords_in, required_words
from focused.relevance._sample import Sample, known_language, tfidf
from focused.text import Analyzer
from focused.topics import Topic

DICTIONARY_SIZE = 200
MOST_PARTS = 16
"""The keywords of a longer list share these, so that its length costs nothing."""
HELD, HEADING, LEAD, TAG = range(4)
"""The rows of `Query.measure`."""
_PHRASE_WORD_WEIGHT, _GROWN_TERM_WEIGHT = 0.3, 0.5
_NAME_WEIGHT, _OPTIONAL_WEIGHT = 1.3, 0.4
# As in BM25: a part is half held at five mentions in a page of usual length.
_HALF_HELD, _LENGTH_SHARE, _USUAL_LENGTH = 5.0, 0.6, 500
_DECLARED, _IN_ADDRESS, _MENTIONS_IN_A_HEADING = 0.6, 0.7, 2.0
_LEAD_TERMS = 40
# Unwanted terms halve a score when they weigh this share of the keywords.
_UNWANTED_SHARE = 0.25
# What is left of a score when the page is about another place or time.
_OTHER_EVENT = 0.3
# As in "Haitian" and "Nepalese", but not "Malibu" for Mali.
_PEOPLE_ENDINGS = ("n", "an", "ian", "ese", "i", "ish", "er")
_GRACE_DAYS_BEFORE, _GRACE_DAYS_AFTER, _DAYS_TO_CAPTURE = 2, 7, 180
"""Archives often reach a page months after it was written."""


def dictionary_weights(occurrences: Floats, idf: Floats, size: int = DICTIONARY_SIZE) -> Floats:
    """f(w) / max f × IDF for the `size` terms where that is highest, and 0 for the others."""
    weights = occurrences / (occurrences.max(initial=0) or 1) * idf
    weights[np.argsort(-weights, kind="stable")[size:]] = 0
    return np.asarray(weights, np.float64)


def grow_dictionary(samples: Iterable[Sample], analyzer: Analyzer, language: str) -> dict[str, float]:
    """The dictionary of the example pages in one language, with IDF from its general word frequencies."""
    occurrences = Counter[str]()
    for sample in samples:
        occurrences.update(sample.counts if known_language(sample.language) == language else ())
    terms = [term for term in occurrences if not term.isdigit()]
    counts = np.array([occurrences[term] for term in terms], np.float64)
    weights = dictionary_weights(counts, np.array(analyzer.rarities(terms, language)))
    return {term: weight for term, weight in zip(terms, weights.tolist(), strict=True) if weight > 0}


class Query:
    """The parts of a topic are those of its `sentence`, all of which a page needs, or else its keywords.

    `grown` is the dictionary that the topic's examples in this language give, by term.
    """

    def __init__(
        self, topic: Topic, sentence: Sequence[Part], analyzer: Analyzer, language: str, grown: Mapping[str, float]
    ) -> None:
        def terms_of(words: Iterable[str]) -> dict[str, str]:
            return {term: word for word in words if (term := analyzer.keyword_term(word, language))}

        def by_term(weights: Mapping[str, float]) -> dict[str, float]:
            return {term: weights[word] for term, word in terms_of(weights).items() if weights[word] > 0}

        self._topic, self._analyzer = topic, analyzer
        self.keywords, self.unwanted = terms_of(keywords_in(topic, language)), terms_of(topic.unwanted)
        """Their spellings, by term."""
        self.keyword_words = {word for term in self.keywords for word in term.split()}
        people = [place + ending for place in topic.places if len(place) > 3 for ending in _PEOPLE_ENDINGS]
        self._places = terms_of([*topic.places, *people])
        self._required = {" or ".join(words): terms_of(words) for words in required_words(topic)}

        further = by_term(topic.dictionary) | dict(grown)
        heaviest = max(further.values(), default=1.0)
        dictionary = {term: weight / heaviest for term, weight in further.items()}
        # Sorted, since the order breaks ties between weights, and that of a set differs from run to run.
        dictionary |= {word: max(_PHRASE_WORD_WEIGHT, dictionary.get(word, 0)) for word in sorted(self.keyword_words)}
        dictionary |= dict.fromkeys(self.keywords, 1.0)
        self.dictionary = {term: weight for term, weight in dictionary.items() if term not in self.unwanted}
        """How surely each term marks the topic, up to 1 for a keyword."""
        needed = dict.fromkeys([*terms_of(topic.places), *chain(*self._required.values())], 1.0)
        self.link_weights = self.dictionary | needed | dict.fromkeys(self.unwanted, -1.0)

        parts = [Part(by_term(part.words), part.is_name) for part in sentence]
        listed = {term: 1.0 for term in self.keywords if not any(term in part.words for part in parts)}
        for term in sorted(further, key=further.__getitem__, reverse=True):
            if term in self.dictionary and term not in self.keywords:
                listed[term] = _GROWN_TERM_WEIGHT * self.dictionary[term]
        self.needs_all = len(parts) > 1
        room = min(len(listed), 1 if self.needs_all else MOST_PARTS - len(parts))
        parts += [Part(dict(islice(listed.items(), start, None, room))) for start in range(room)]
        self._parts_of: dict[str, list[tuple[int, float]]] = {}
        for index, part in enumerate(parts):
            for term, share in part.words.items():
                self._parts_of.setdefault(term, []).append((index, share))
        self._terms = dict.fromkeys([*self._parts_of, *self.keyword_words])
        self.has_only_keywords = len(self._parts_of) <= len(self.keywords)
        self.is_name = np.array([part.is_name for part in parts] or [False])
        self.is_optional = np.array([all(map(str.isdigit, part.words)) for part in parts] or [False])
        """Years, and keywords that are given beside a sentence: good pages often lack them."""
        self.is_optional[len(sentence) :] |= self.needs_all
        self.weights = np.where(self.is_optional, _OPTIONAL_WEIGHT, np.where(self.is_name, _NAME_WEIGHT, 1.0))

    def measure(self, sample: Sample, length: int, tags: list[list[str]], seen: set[str]) -> tuple[Any, ...]:
        """The parts, the keywords' mentions, their share of the terms, their evenness, and the product of penalties.

        Each part gets four numbers from 0 to 1: how fully the page holds it, and has it in its heading, lead and tags.
        The keywords that it holds are added to `seen`.
        """
        held = {term: sample.counts[term] for term in sorted(self._terms.keys() & sample.counts.keys())}
        mentions, heading, lead, tagged = rows = [[0.0] * len(self.weights) for _ in range(4)]
        for term, times in held.items():
            for part, share in self._parts_of.get(term, ()):
                mentions[part] += share * times
        opening = list(islice(sample.counts, 6 * _LEAD_TERMS if held else 0))
        marks = [(lead, term, math.exp(-opening.index(term) / _LEAD_TERMS)) for term in held if term in opening]
        labels = [(heading, list(sample.title), 1.0), (heading, list(sample.address), _IN_ADDRESS)]
        labels += [(tagged, tag, 1 / sum(" " not in term for term in tag)) for tag in tags if tag]
        marks += [(row, it, min(weight * (1 + it.count(" ")), 1)) for row, terms, weight in labels for it in terms]
        for row, term, weight in marks:
            for part, share in self._parts_of.get(term, ()):
                row[part] = max(row[part], min(2 * share, 1) * weight)
        mentions = [times + _MENTIONS_IN_A_HEADING * it for times, it in zip(mentions, heading, strict=True)]
        half = _HALF_HELD * (1 - _LENGTH_SHARE + _LENGTH_SHARE * length / _USUAL_LENGTH)
        rows[HELD] = [max(times / (times + half), _DECLARED * tag) for times, tag in zip(mentions, tagged, strict=True)]
        rows[HEADING] = list(map(max, heading, tagged))
        for part, _ in self._parts_of.get((sample.published or "")[:4], ()):
            rows[HELD][part] = max(rows[HELD][part], _DECLARED)
        used = {term: times for term, times in held.items() if term in self.keywords}
        seen.update(map(self.keywords.__getitem__, used))
        total, density = sum(used.values()), sum(held[it] for it in held if it in self.keyword_words) / max(length, 1)
        entropy = -sum(times / total * math.log(times / total) for times in used.values())
        evenness = entropy / math.log(min(len(self.keywords), total)) if len(used) > 3 else 0.0
        return np.array(rows, np.float32), total, density, evenness, math.prod(self.penalties(sample).values())

    def dictionary_sum(self, sample: Sample) -> float:
        """The sum of TF × IDF over the dictionary, TF being a term's share of the page."""
        terms = sorted(self.dictionary.keys() & sample.counts.keys())
        idf = map(math.sqrt, self._analyzer.rarities(terms, sample.language))
        found = sum(sample.counts[term] * self.dictionary[term] * its for term, its in zip(terms, idf, strict=True))
        return found / (sample.counts.total() + 20)

    def term_weights(self, sample: Sample) -> dict[str, float]:
        """The vector's length is padded, so that one word of a very short page doesn't weigh all of it."""
        terms, weights = tfidf(sample, self._analyzer)
        return dict(zip(terms, (weights / math.hypot(0.8 * np.linalg.norm(weights), 12)).tolist(), strict=True))

    def penalties(self, sample: Sample) -> dict[str, float]:
        """A factor for the score from each rule, by the reason to show."""
        counts, terms = sample.counts, sample.counts.keys()
        shares = {
            f"it lacks the required term {it}": 0.0 for it, own in self._required.items() if terms.isdisjoint(own)
        }
        if self._topic.since or self._topic.until:
            shares["its date is outside the window"] = self._in_window(sample.published)
            shares["it was captured far outside the window"] = self._in_window(sample.captured_at, _DAYS_TO_CAPTURE)
        if self._places and self._could_name_a_place(terms):
            # One mention in a long report on the subject is likely a comparison.
            expected = 0.5 + 0.1 * sum(counts[term] for term in self.keywords.keys() & terms)
            mentions = sum(counts[term] for term in self._places.keys() & terms)
            shares["it hardly names the places"] = 1 - (1 - _OTHER_EVENT) * math.exp(-mentions / expected)
        if not terms.isdisjoint(self.unwanted.keys()):
            own = self.term_weights(sample).items()
            against, wanted = (sum(it for term, it in own if term in side) for side in (self.unwanted, self.keywords))
            shares["it holds unwanted terms"] = 1 / (1 + (against / (_UNWANTED_SHARE * max(wanted, 0.2))) ** 2)
        return shares

    def _could_name_a_place(self, terms: Iterable[str]) -> bool:
        """A Greek page is not punished for lacking "India". A tenth of it is enough: Japanese has three scripts."""
        scripts = Counter(_script(term) for term in islice(terms, 30) if term[0].isalpha())
        return any(scripts[_script(place)] * 10 >= scripts.total() for place in self._places)

    def _in_window(self, published: str | None, extra_days: int = 0) -> float:
        try:
            day = date.fromisoformat((published or "")[:10])
        except ValueError:
            return 1.0
        early = (self._topic.since - day).days / _GRACE_DAYS_BEFORE if self._topic.since else 0.0
        late = ((day - self._topic.until).days - extra_days) / _GRACE_DAYS_AFTER if self._topic.until else 0.0
        return _OTHER_EVENT + (1 - _OTHER_EVENT) * math.exp(-max(early, late, 0.0))


def _script(term: str) -> str:
    return "LATIN" if term[0].isascii() else unicodedata.name(term[0], "").partition(" ")[0]
