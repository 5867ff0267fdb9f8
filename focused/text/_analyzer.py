"""From text to terms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, compress, count, groupby, repeat
from typing import TYPE_CHECKING, Any, cast

from focused.errors import InputError
from focused.text._compounds import Compounds
from focused.text._literals import Literals
from focused.text._rarity import RAREST, rarities
from focused.text._stemmers import STEMMERS, make_stemmer, one_copy, uncached_stemmer
from focused.text._stop_words import stop_words
from focused.text._words import chunks, fold, is_unspaced, letter_pairs, letters, spaced_chunks, words

if TYPE_CHECKING:
    from focused.text._chunk_table import ChunkTable

Terms = str | tuple[str, ...]
"""The terms of one chunk of text. A single term is a plain string, and no term is the empty string."""

_CACHED_CHUNKS = 150_000
"""In all languages together."""
_CACHED_LANGUAGES = 100
_LONGEST_WORD = 40
_PIECE = 100_000
"""Characters. A longer text is read piece by piece."""
_MOST_DIFFERENT_TERMS = 100_000
"""Past this many, a text gives only keywords and terms that it has given before."""
_SHORTEST_FOR_THE_TABLE = 1500
"""Characters. Under that, setting up its arrays costs more than they save."""


class Analyzer:
    """Splits text into words, drops stop words, folds case and accents, and stems.

    `keywords` are never dropped, and one of several words is a term of its own beside its words. In languages
    such as German, a compound word also gives the keywords that it is made of.

    >>> Analyzer(keywords=["C++", "string quartet"]).terms("The String Quartets, in C++")
    ['string', 'quartet', 'string quartet', 'c++']
    """

    def __init__(self, stemmer: str = "snowball", keywords: Iterable[str] = ()) -> None:
        self.stemmer = str(stemmer).strip().lower()
        if self.stemmer not in STEMMERS:
            raise InputError(f"There is no stemmer named {stemmer!r}. Choose one of: {', '.join(STEMMERS)}.")
        self.keywords = tuple(keywords)
        self._literals = Literals(self.keywords)
        self._languages: dict[str, _Language] = {}
        self._cached = _Allowance(self._languages)

    def __reduce__(self) -> tuple[type["Analyzer"], tuple[str, tuple[str, ...]]]:
        return type(self), (self.stemmer, self.keywords)  # Copies leave the caches behind.

    def terms(self, text: str, language: str = "en") -> list[str]:
        """The terms of `text` in order, a phrase after its last word."""
        known = self._language(language)
        return known.with_phrases(self._sequence(text, known))

    def terms_of_each(self, texts: Sequence[str], language: str = "en") -> list[list[str]]:
        """`terms` of many short texts at once."""
        known = self._language(language)
        is_little = sum(map(len, texts)) < _SHORTEST_FOR_THE_TABLE
        return list(map(known.with_phrases, map(known.sequence, texts) if is_little else self._in_bulk(texts, known)))

    def counts(self, text: str, language: str = "en") -> Counter[str]:
        """How often each term occurs in `text`, in the order of first occurrence."""
        return Counter(self.terms(text, language))

    def keyword_term(self, keyword: str, language: str = "en") -> str:
        """The one term that stands for one of `keywords`; empty if it has no letter or digit."""
        return " ".join(self._language(language).sequence(keyword))

    def spellings(self, text: str, language: str = "en") -> dict[str, str]:
        """The commonest unstemmed word, in lower case, for each term of `text`."""
        known = self._language(language)
        tally: Counter[tuple[str, str]] = Counter()
        for chunk, times in Counter(chunks(self._literals.protect(text))).items():
            terms = known[chunk]
            if terms and isinstance(terms, str) and chunk.isascii() and chunk not in self._literals.terms:
                tally[terms, chunk.decode()] += times
            elif terms:
                for pair in known.terms_and_words(chunk):
                    tally[pair] += times
        return dict(pair for pair, _ in reversed(tally.most_common()))

    def nearest_seen(self, word: str) -> str | None:
        """The most alike of the other words that it has lately read."""
        word, own = word.lower(), {chunk for keyword in self.keywords for chunk in chunks(keyword)}
        seen = {chunk.decode() for known in self._languages.values() for chunk in known.keys() - own}
        found = []
        for part in word.split():
            close = sorted(each for each in seen if abs(len(each) - len(part)) < 3)
            is_known = part != word and RAREST not in self.rarities(self.terms(part))
            found += [part] if is_known else get_close_matches(part, close, 1, 0.77)
        return " ".join(found) if len(found) == len(word.split()) and found != word.split() else None

    def rarities(self, terms: Iterable[str], language: str = "en") -> list[float]:
        """Each term's IDF in the language at large: near 0 for the commonest, and `RAREST` if it is not listed."""
        return list(map(self._language(language).rarities.get, terms, repeat(RAREST)))

    def _sequence(self, text: str, known: "_Language") -> list[str]:
        if len(text) < _SHORTEST_FOR_THE_TABLE:
            return known.sequence(text)
        if len(text) <= _PIECE:
            return self._in_bulk([text], known)[0]
        seen, terms = {term: term for term in known.keyword_parts}, list[str]()
        most = len(seen) + _MOST_DIFFERENT_TERMS
        for piece in re.finditer(rf"(?s).{{1,{_PIECE}}}\S{{0,100}}", text):
            found = self._in_bulk([piece[0]], known)[0]
            terms += map(seen.setdefault, found, found) if len(seen) < most else filter(None, map(seen.get, found))
        return terms

    def _in_bulk(self, texts: Sequence[str], known: "_Language") -> list[list[str]]:
        spaced = list(map(spaced_chunks, map(self._literals.protect, texts)))
        return self._table.terms(spaced, known.code, known.__getitem__)

    @cached_property
    def _table(self) -> "ChunkTable":
        from focused.text._chunk_table import ChunkTable  # Commands that read no page start without NumPy.

        return ChunkTable()

    def _language(self, code: str) -> "_Language":
        known = self._languages.get(code)
        if known is None:
            plain = code.lower().replace("_", "-").partition("-")[0]
            plain = "en" if plain in ("", "und") else plain
            known = self._languages.get(plain)
            if known is None:
                known = _Language(plain, self.stemmer, self.keywords, self._literals, self._cached)
            while len(self._languages) >= _CACHED_LANGUAGES:
                del self._languages[min(self._languages, key=lambda other: len(self._languages[other]))]
            self._languages[code] = self._languages[plain] = known
        return known


class _Allowance:
    """Keeps the chunks that the languages cache within one limit."""

    def __init__(self, languages: Mapping[str, "_Language"]) -> None:
        self._languages = languages
        self._left = _CACHED_CHUNKS

    def take_one(self) -> None:
        if self._left <= 0:
            self._left = _CACHED_CHUNKS
            for known in {id(known): known for known in self._languages.values()}.values():
                # Common words are met first, so the older half is the half worth keeping.
                for _ in range(len(known) // 2):
                    known.popitem()
                self._left -= len(known)
        self._left -= 1


class _Language(dict[bytes, Terms]):
    """The terms of each chunk of text in one language, worked out on first sight and kept up to a limit."""

    def __init__(
        self, code: str, stemmer: str, keywords: tuple[str, ...], literals: Literals, cached: _Allowance
    ) -> None:
        self._cached = cached
        self.code = code
        self._stemmer = stemmer
        self._literals = literals
        self._stem, self._stem_anew = make_stemmer(stemmer, code), uncached_stemmer(stemmer, code)
        split = [[word for chunk in chunks(literals.protect(keyword)) for word in words(chunk)] for keyword in keywords]
        folded = [set(map(fold, parts)) for parts in split]
        self._stop_words = stop_words(code).difference(*filter(stop_words(code).issuperset, folded))
        self._lone_letters = {
            word for parts in split for word in parts if is_unspaced(word) and len(letters(word)) == 1
        }
        keyword_words = [word for parts in split for word in parts if fold(word) not in self._stop_words]
        self._keyword_words = {word for word in keyword_words if len(word) > 1}
        self._compounds = Compounds(code, keyword_words, self._stem) or None
        self.keyword_parts: set[str] = set()
        self._phrases: dict[str, Any] = {}
        """A trie of terms. The empty key holds the phrase that ends there."""
        for phrase in map(self.sequence, keywords):
            self.keyword_parts.update(phrase)
            if len(phrase) > 1:
                node = self._phrases
                for term in phrase:
                    node = node.setdefault(term, {})
                node[""] = " ".join(phrase)

    def __missing__(self, chunk: bytes) -> Terms:
        terms: Terms
        if chunk.isalpha() and chunk not in self._literals.terms and self._compounds is None:
            # Nearly every new chunk is a plain ASCII word, which needs no splitting or folding.
            word = chunk.decode()
            is_term = 1 < len(word) <= _LONGEST_WORD and word not in self._stop_words
            terms = one_copy(self._stem_anew(word)) if is_term else ""
        elif not (terms := self._literals.terms.get(chunk, "")):
            terms = tuple(map(one_copy, chain.from_iterable(map(self.terms_of_word, words(chunk)))))
            terms = "".join(terms) if len(terms) < 2 else terms
        if len(chunk) <= _LONGEST_WORD:
            self._cached.take_one()
            self[chunk] = terms
        return terms

    def terms_and_words(self, chunk: bytes) -> Iterator[tuple[str, str]]:
        """A pair of letters, a literal and a keyword inside a compound are spelled as their terms are."""
        if literal := self._literals.terms.get(chunk):
            yield literal, literal
        for word in () if literal else words(chunk):
            for place, term in enumerate(self.terms_of_word(word)):
                yield term, term if place or is_unspaced(word) else word

    def terms_of_word(self, word: str) -> Iterable[str]:
        if is_unspaced(word):
            return letter_pairs(word, self._lone_letters)
        if not 1 < len(word) <= _LONGEST_WORD or fold(word) in self._stop_words:
            return ()
        inside = self._compounds.keywords_in(word) if self._compounds else []
        if not (word.isalpha() or word.isdigit() or word in self._keyword_words):  # As in "python3" and "ciscn2019".
            runs = ("".join(run) for _, run in groupby(word, str.isdigit))
            inside += [run if run.isdigit() else self._stem(run) for run in runs if run in self._keyword_words]
        return [word if word.isdigit() else self._stem(word), *inside]

    def sequence(self, text: str) -> list[str]:
        """The terms of `text` in order, without phrases."""
        found = list(filter(None, map(self.__getitem__, chunks(self._literals.protect(text)))))
        if tuple not in map(type, found):
            return cast(list[str], found)
        return [term for terms in found for term in ((terms,) if isinstance(terms, str) else terms)]

    def with_phrases(self, terms: list[str]) -> list[str]:
        if not self._phrases:
            return terms
        found = []
        for start in compress(count(), map(self._phrases.__contains__, terms)):
            node, end = self._phrases, start
            while end < len(terms) and (node := node.get(terms[end], {})):
                end += 1
                if "" in node:
                    found.append((end, node[""]))
        merged, done = [], 0
        for end, phrase in sorted(found):
            merged += [*terms[done:end], phrase]
            done = end
        return merged + terms[done:]

    @cached_property
    def rarities(self) -> Mapping[str, float]:
        return rarities(self._stemmer, self.code)
