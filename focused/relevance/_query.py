"""A topic as terms of one language: its parts, its dictionary, and the rules that cut a page's score."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import islice

import numpy as np

from focused.relevance._sample import Sample
from focused.relevance._sentence import Part, Sentence
from focused.relevance._vectors import Floats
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
_TERMS_THAT_SHOW_THE_SCRIPT = 30
_GRACE_DAYS_BEFORE, _GRACE_DAYS_AFTER = 2, 7
_GRACE_DAYS_TO_CAPTURE = 180
"""Archives often reach a page months after it was written."""


def all_keywords(topic: Topic) -> list[str]:
    return [*topic.keywords, *(word for words in topic.keywords_by_language.values() for word in words)]


def protected_words(topics: Iterable[Topic]) -> list[str]:
    """What an analyzer must leave whole for these topics."""
    lists = (words for it in topics for words in (all_keywords(it), it.unwanted, it.places, *required_words(it)))
    return sorted({word for words in lists for word in words})


def required_words(topic: Topic) -> list[list[str]]:
    """A kept page holds one of each list."""
    return [[word.strip() for word in words.split("|")] for words in topic.required]


def dictionary_weights(occurrences: Floats, idf: Floats, size: int = DICTIONARY_SIZE) -> Floats:
    """f(w) / max f × IDF for the `size` terms where that is highest, and 0 for the others."""
    weights = occurrences / (occurrences.max(initial=0) or 1) * idf
    weights[np.argsort(-weights, kind="stable")[size:]] = 0
    return np.asarray(weights, np.float64)


def grow_dictionary(samples: Iterable[Sample], analyzer: Analyzer, language: str) -> dict[str, float]:
    """The dictionary of some example pages, with IDF from the language's general word frequencies."""
    occurrences = Counter[str]()
    for sample in samples:
        occurrences.update(sample.counts)
    terms = [term for term in occurrences if not term.isdigit()]
    counts = np.array([occurrences[term] for term in terms], np.float64)
    weights = dictionary_weights(counts, np.array(analyzer.rarities(terms, language)))
    return {term: weight for term, weight in zip(terms, weights.tolist(), strict=True) if weight > 0}


class Query:
    """The parts of a topic are those of its sentence, all of which a page needs, or else its keywords.

    `grown` is the dictionary that the topic's examples in this language give, by term.
    """

    def __init__(
        self, topic: Topic, sentence: Sentence, analyzer: Analyzer, language: str, grown: Mapping[str, float]
    ) -> None:
        def terms_of(words: Iterable[str]) -> dict[str, str]:
            return {term: word for word in words if (term := analyzer.keyword_term(word, language))}

        self._topic, self._analyzer, self._language = topic, analyzer, language
        own = topic.keywords_by_language.get(language)
        self.keywords = terms_of([*topic.keywords, *own] if own else all_keywords(topic))
        """Their spellings, by term."""
        self.unwanted, self.places = terms_of(topic.unwanted), terms_of(topic.places)
        people = [place + ending for place in topic.places if len(place) > 3 for ending in _PEOPLE_ENDINGS]
        self._place_terms = {*self.places, *terms_of(people)}
        self._required = {" or ".join(words): set(terms_of(words)) for words in required_words(topic)}
        self.keyword_words = {word for term in self.keywords for word in term.split()}

        further = {analyzer.keyword_term(word, language): weight for word, weight in topic.dictionary.items()}
        further = {term: weight for term, weight in (*further.items(), *grown.items()) if term and weight > 0}
        heaviest = max(further.values(), default=1.0)
        self.dictionary = {term: weight / heaviest for term, weight in further.items()}
        """How surely each term marks the topic, up to 1 for a keyword."""
        self.dictionary |= {word: max(_PHRASE_WORD_WEIGHT, self.dictionary.get(word, 0)) for word in self.keyword_words}
        self.dictionary |= dict.fromkeys(self.keywords, 1.0)
        for term in self.unwanted:
            self.dictionary.pop(term, None)
        needed = dict.fromkeys([*self.places, *(term for terms in self._required.values() for term in terms)], 1.0)
        self.link_weights = self.dictionary | needed | dict.fromkeys(self.unwanted, -1.0)

        parts = [
            Part({analyzer.keyword_term(word, language): share for word, share in part.words.items()}, part.is_name)
            for part in sentence.parts
        ]
        in_sentence = {term for part in parts for term in part.words}
        listed = [{term: 1.0} for term in self.keywords if term not in in_sentence]
        listed += [
            {term: _GROWN_TERM_WEIGHT * self.dictionary[term]}
            for term in sorted(further, key=further.__getitem__, reverse=True)
            if term in self.dictionary and term not in self.keywords
        ]
        self.needs_all = len(parts) > 1
        room = min(len(listed), 1 if self.needs_all else MOST_PARTS - len(parts))
        parts += [Part({term: it[term] for it in listed[start::room] for term in it}) for start in range(room)]
        self._parts_of: dict[str, list[tuple[int, float]]] = {}
        for index, part in enumerate(parts):
            for term, share in part.words.items():
                self._parts_of.setdefault(term, []).append((index, share))
        self.terms = self._parts_of.keys() | self.keywords.keys() | self.keyword_words | self.unwanted.keys()
        """All that `measure` and `penalties` look for."""
        self.is_name = np.array([part.is_name for part in parts] or [False])
        self.is_optional = np.array([all(map(str.isdigit, part.words)) for part in parts] or [False])
        """Years, and keywords that are given beside a sentence: good pages often lack them."""
        self.is_optional[len(sentence.parts) :] |= self.needs_all
        self.weights = np.where(self.is_optional, _OPTIONAL_WEIGHT, np.where(self.is_name, _NAME_WEIGHT, 1.0))

    def measure(self, sample: Sample, places: Mapping[str, int], length: int, tags: Sequence[Sequence[str]]) -> Floats:
        """From 0 to 1 for each part: how fully the page holds it, and has it in its heading, its lead and its tags.

        `places` tells where each of `terms` first stands among the page's.
        """
        mentions, heading, lead, tagged = rows = [[0.0] * len(self.weights) for _ in range(4)]
        for term, place in places.items():
            for part, share in self._parts_of.get(term, ()):
                mentions[part] += share * sample.counts[term]
                lead[part] = max(lead[part], min(2 * share, 1) * math.exp(-place / _LEAD_TERMS))
        labels: list[tuple[list[float], Sequence[str], float]]
        labels = [(heading, sample.title, 1.0), (heading, sample.address, _IN_ADDRESS)]
        labels += [(tagged, tag, 1 / sum(" " not in term for term in tag)) for tag in tags if tag]
        for row, terms, weight in labels:
            for term in terms:
                for part, share in self._parts_of.get(term, ()):
                    row[part] = max(row[part], min(2 * share, 1) * min(weight * (1 + term.count(" ")), 1))
        mentions = [times + _MENTIONS_IN_A_HEADING * it for times, it in zip(mentions, heading, strict=True)]
        half = _HALF_HELD * (1 - _LENGTH_SHARE + _LENGTH_SHARE * length / _USUAL_LENGTH)
        rows[HELD] = [max(times / (times + half), _DECLARED * tag) for times, tag in zip(mentions, tagged, strict=True)]
        rows[HEADING] = list(map(max, heading, tagged))
        for part, _ in self._parts_of.get((sample.published or "")[:4], ()):
            rows[HELD][part] = max(rows[HELD][part], _DECLARED)
        return np.array(rows, np.float32)

    @property
    def has_only_keywords(self) -> bool:
        """False if examples or a dictionary give it further terms."""
        return len(self._parts_of) <= len(self.keywords)

    def lacks(self, sample: Sample) -> list[str]:
        """The required words that the page doesn't hold."""
        return [words for words, terms in self._required.items() if sample.counts.keys().isdisjoint(terms)]

    def dictionary_sum(self, sample: Sample) -> float:
        """The sum of TF × IDF over the dictionary, TF being a term's share of the page."""
        terms = sorted(self.dictionary.keys() & sample.counts.keys())
        idf = map(math.sqrt, self._analyzer.rarities(terms, self._language))
        found = sum(sample.counts[term] * self.dictionary[term] * its for term, its in zip(terms, idf, strict=True))
        return found / (sample.counts.total() + 20)

    def penalties(self, sample: Sample, page: Mapping[str, float]) -> dict[str, float]:
        """A factor for the score from each rule, by the reason to show. `page` has the weights of its `terms`."""
        shares = {f"it lacks the required term {words}": 0.0 for words in self.lacks(sample)}
        wanted = [term for term in page if term in self.keywords]
        if self._topic.since or self._topic.until:
            shares["its date is outside the window"] = self._in_window(sample.published)
            captured = self._in_window(sample.captured_at, _GRACE_DAYS_TO_CAPTURE)
            shares["it was captured far outside the window"] = captured
        if self.places and self._could_name_a_place(sample.counts):
            shares["it hardly names the places"] = self._in_place(sample.counts, wanted)
        if against := sum(weight for term, weight in page.items() if term in self.unwanted):
            limit = _UNWANTED_SHARE * max(sum(map(page.__getitem__, wanted)), 0.2)
            shares["it holds unwanted terms"] = 1 / (1 + (against / limit) ** 2)
        return shares

    def _could_name_a_place(self, counts: Counter[str]) -> bool:
        """A Greek page is not punished for lacking "India"."""
        scripts = Counter(_script(term) for term in islice(counts, _TERMS_THAT_SHOW_THE_SCRIPT) if term[0].isalpha())
        # A tenth is enough: Japanese is written in three scripts.
        return not scripts or any(scripts[_script(place)] * 10 >= scripts.total() for place in self.places)

    def _in_place(self, counts: Counter[str], keywords: list[str]) -> float:
        mentions = sum(counts[term] for term in self._place_terms)
        # One mention in a long report on the subject is likely a comparison.
        expected = 0.5 + 0.1 * sum(counts[term] for term in keywords)
        return 1 - (1 - _OTHER_EVENT) * math.exp(-mentions / expected)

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
