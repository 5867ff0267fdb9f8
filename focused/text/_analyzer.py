"""From text to terms."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count, groupby, repeat
from typing import TYPE_CHECKING, Any

from focused.errors import InputError
from focused.text._keywords import LINKS, Compounds, Literals
from focused.text._stemmers import STEMMERS, make_stemmer
from focused.text._word_lists import RAREST, rarities, stop_words
from focused.text._words import chunks, fold, is_unspaced, letter_pairs, letters, spaced_chunks, words

if TYPE_CHECKING:
    from focused.text._chunk_table import ChunkTable

_CACHED_CHUNKS, _CACHED_LANGUAGES = 30_000, 200
_LONGEST_WORD = 40
_SHORT_TEXT, _PIECE = 1500, 100_000
"""Characters. Setting up arrays doesn't pay for a short text, and a very long one is read piece by piece."""
_MOST_DIFFERENT_TERMS = 100_000
"""Past this many, a text gives only keywords and terms that it has given before."""


class Analyzer:
    """Splits text into words, drops stop words, folds case and accents, and stems.

    `keywords` are never dropped, and one of several words is a term of its own beside its words.

    >>> Analyzer(keywords=["C++", "string quartet"]).terms("The String Quartets, in C++")
    ['string', 'quartet', 'string quartet', 'c++']
    """

    def __init__(self, stemmer: str = "snowball", keywords: Iterable[str] = ()) -> None:
        self.stemmer, self.keywords = str(stemmer).strip().lower(), tuple(keywords)
        if self.stemmer not in STEMMERS:
            raise InputError(f"There is no stemmer named {stemmer!r}. Choose one of: {', '.join(STEMMERS)}.")
        self._literals = Literals(self.keywords)
        self._languages: dict[str, _Language] = {}

    def __reduce__(self) -> tuple[type["Analyzer"], tuple[str, tuple[str, ...]]]:
        return type(self), (self.stemmer, self.keywords)  # Copies leave the caches behind.

    def terms(self, text: str, language: str = "en") -> list[str]:
        """The terms of `text` in order, a phrase after its last word."""
        known = self._language(language)
        if len(text) <= _PIECE:
            return known.with_phrases(self._sequences([text], known)[0])
        seen, terms = {term: term for term in known.keyword_terms}, list[str]()
        most = len(seen) + _MOST_DIFFERENT_TERMS
        for piece in re.finditer(rf"(?s).{{1,{_PIECE}}}\S{{0,100}}", text):
            [found] = self._sequences([piece[0]], known)
            terms += map(seen.setdefault, found, found) if len(seen) < most else filter(None, map(seen.get, found))
        return known.with_phrases(terms)

    def terms_of_each(self, texts: Sequence[str], language: str = "en") -> list[list[str]]:
        known = self._language(language)
        return list(map(known.with_phrases, self._sequences(texts, known)))

    def counts(self, text: str, language: str = "en") -> Counter[str]:
        """How often each term occurs in `text`, in the order of first occurrence."""
        return Counter(self.terms(text, language))

    def keyword_term(self, keyword: str, language: str = "en") -> str:
        """The one term that stands for one of `keywords`; empty if it has no letter or digit."""
        return " ".join(self._language(language).sequence(keyword))

    def spellings(self, text: str, language: str = "en") -> dict[str, str]:
        """The commonest word for each term, from the start of a very long `text`. A part of a word spells itself."""
        known, found = self._language(language), dict[str, str]()
        for word, _ in Counter(words(spaced_chunks(self._literals.protect(text[: 3 * _PIECE])))).most_common():
            is_plain = not is_unspaced(word) and word.encode() not in self._literals.terms
            for place, term in enumerate(known[word.encode()]):
                found.setdefault(term, word if is_plain and not place else term)
        return found

    def rarities(self, terms: Iterable[str], language: str = "en") -> list[float]:
        """Each term's IDF in the language at large: near 0 for the commonest, and `RAREST` if it is not listed."""
        return list(map(rarities(self.stemmer, self._language(language).code).get, terms, repeat(RAREST)))

    def _sequences(self, texts: Sequence[str], known: "_Language") -> list[list[str]]:
        if sum(map(len, texts)) < _SHORT_TEXT:
            return list(map(known.sequence, texts))
        spaced = list(map(spaced_chunks, map(self._literals.protect, texts)))
        return self._table.terms(spaced, known.code, known.terms_of)

    @cached_property
    def _table(self) -> "ChunkTable":
        from focused.text._chunk_table import ChunkTable  # Commands that read no page start without NumPy.

        return ChunkTable()

    def _language(self, code: str) -> "_Language":
        if (known := self._languages.get(code)) is None:
            plain = code.lower().replace("_", "-").partition("-")[0]
            if plain != code or plain in ("", "und"):
                return self._language("en" if plain in ("", "und") else plain)
            if len(self._languages) >= _CACHED_LANGUAGES:
                self._languages.clear()
            known = _Language(code, self.stemmer, self.keywords, self._literals, self._languages)
            self._languages[code] = known
        return known


class _Language(dict[bytes, Sequence[str]]):
    """The terms of each chunk of a short text, worked out on first sight. All `languages` share one limit."""

    def __init__(
        self, code: str, stemmer: str, keywords: Sequence[str], literals: Literals, languages: Mapping[str, "_Language"]
    ) -> None:
        self.code, self._literals, self._languages = code, literals, languages
        self._stem = make_stemmer(stemmer, code)
        split = [words(spaced_chunks(literals.protect(keyword))) for keyword in keywords]
        # A keyword of nothing but stop words takes them off the list.
        folded = (set(map(fold, parts)) for parts in split)
        self._stop_words = stop_words(code).difference(*filter(stop_words(code).issuperset, folded))
        self._lone_letters = {word for word in chain(*split) if is_unspaced(word) and len(letters(word)) == 1}
        self._keyword_words = {word for word in chain(*split) if len(word) > 1 and fold(word) not in self._stop_words}
        self._compounds = Compounds(code, self._keyword_words, self._stem) if code in LINKS and keywords else None
        self.keyword_terms: set[str] = set()
        self._phrases: dict[str, Any] = {}
        """A trie of terms. The empty key holds the phrase that ends there."""
        for phrase in map(self.sequence, keywords):
            self.keyword_terms.update(phrase)
            if len(phrase) > 1:
                node = self._phrases
                for term in phrase:
                    node = node.setdefault(term, {})
                node[""] = " ".join(phrase)

    def __missing__(self, chunk: bytes) -> Sequence[str]:
        if len(chunk) > _LONGEST_WORD:
            return self.terms_of(chunk)
        if sum(map(len, self._languages.values())) >= _CACHED_CHUNKS:
            for language in list(self._languages.values()):
                language.clear()
        return self.setdefault(chunk, self.terms_of(chunk))

    def terms_of(self, chunk: bytes) -> Sequence[str]:
        if chunk.isalpha() and not self._compounds:  # Nearly every new chunk is a plain ASCII word.
            word = chunk.decode()
            return (self._stem(word),) if 1 < len(word) <= _LONGEST_WORD and word not in self._stop_words else ()
        if literal := self._literals.terms.get(chunk):
            return (literal,)
        return tuple(chain.from_iterable(map(self._terms_of_word, words(chunk))))

    def _terms_of_word(self, word: str) -> Iterable[str]:
        if is_unspaced(word):
            return letter_pairs(word, self._lone_letters)
        if not 1 < len(word) <= _LONGEST_WORD or (folded := fold(word)) in self._stop_words:
            return ()
        inside = list(dict.fromkeys(self._compounds.keywords_in(folded))) if self._compounds else []
        if not (word.isalpha() or word.isdigit() or word in self._keyword_words):  # As in "python3" and "ciscn2019".
            runs = ("".join(run) for _, run in groupby(word, str.isdigit))
            inside += [run if run.isdigit() else self._stem(run) for run in runs if run in self._keyword_words]
        return [word if word.isdigit() else self._stem(word), *inside]

    def sequence(self, text: str) -> list[str]:
        """The terms of `text` in order, without phrases."""
        return list(chain.from_iterable(map(self.__getitem__, chunks(self._literals.protect(text)))))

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
