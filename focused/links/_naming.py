"""Reads an address and its anchor into the part of the evidence that is written only once."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, repeat
from typing import TYPE_CHECKING

from focused.links._evidence import NAME, WORDS, key
from focused.links._paths import ROLES, is_year, read_path
from focused.links._scoring import ScoredLink, match
from focused.links._semantic import SemanticScores
from focused.text import word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

_USUAL_RARITY = 5.0
_LONGEST_NAME = 200
# An anchor's form keeps only its runs of capitals, small letters and digits: "CS 512" becomes "A 0".
_FORMS = bytes(
    ord("A" if char.isupper() else "a" if char.islower() else "0" if char.isdigit() else char) if char < "\x80" else 97
    for char in map(chr, range(256))
)


def share(terms: Sequence[str], weights: Mapping[str, float]) -> float:
    """The terms' mean weight in the topic: 1 for a tag that is named after a keyword."""
    return sum(map(weights.get, terms, repeat(0.0))) / max(1, len(terms))


class Naming:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._semantic = SemanticScores(judge)
        self._names = 0
        self._names_with: Counter[str] = Counter()
        """For each of the topic's terms, in how many names it has been seen."""

    def words(self, text: str, language: str) -> list[str]:
        terms = self._judge.analyzer.terms(text[:_LONGEST_NAME].replace("_", " "), language)
        return [term for term in terms if not term.isdigit()]

    def read(self, links: Sequence[ScoredLink], language: str) -> list[bytes]:
        """A packed `NAME` for each link of a page."""
        weights, names = self._judge.term_weights(language), []
        paths = [read_path(scored.link.url) for scored in links]
        titles = [(it.link.anchor if it.terms else path.name)[:100] for it, path in zip(links, paths, strict=True)]
        semantic, folders = self._semantic.of(titles), dict[str, list[str]]()
        last_steps = [self.words(f"{path.name} {path.query}", language) for path in paths]
        found = [sorted(weights.keys() & {*it.terms, *words}) for it, words in zip(links, last_steps, strict=True)]
        rare = self._rare_weights(found, weights)
        for scored, path, title, words, own in zip(links, paths, titles, last_steps, found, strict=True):
            anchor, terms, folder = scored.link.anchor, scored.terms, " ".join(reversed(path.folders))
            if folder not in folders:
                folders[folder] = self.words(folder, language)
            rarities = self._judge.analyzer.rarities(terms, language) or [_USUAL_RARITY]
            numbered, depth = any(map(str.isdigit, path.name)), len(path.folders) + bool(path.name)
            numbers = (
                *(match(dict.fromkeys(words + folders[folder]), weights), share(words, weights), share(terms, weights)),
                *(math.log1p(min(len(words), 6)), math.log1p(depth), path.index_like, numbered),
                *(min(path.page, 1000), math.log1p(min(len(terms), 4))),
                *(max(rarities) / _USUAL_RARITY - 1, min(rarities) / _USUAL_RARITY - 1, anchor.istitle()),
                *(semantic.get(title, 0.0), any(map(is_year, path.folders))),
                min(3.0, sum(map(rare.__getitem__, own))),
            )
            shape = f"{path.site} {depth} {path.index_like} {path.file} {numbered} {bool(path.query)} {path.page > 0}"
            form = bytes(kind for kind, _ in groupby(anchor[:20].encode(errors="replace").translate(_FORMS)))
            keys = (
                *(key("list", path.list_address), key("directory", f"{path.site} {folder}")),
                key("shape", f"{shape} {folder.rpartition(' ')[2][:1].isalnum()}"),  # /~name/ differs from /news/.
                *(key("domain", path.site.partition(".")[2]), key("form", form[:8].decode())),
                *(*_keys("address", words, 3), *_keys("anchor", terms, 5)),
            )
            rows = [*word_embedder().rows(f"{anchor} {path.name}"), *repeat(0, WORDS)][:WORDS]
            names.append(NAME.pack(*numbers, *keys, *rows, ROLES.index(path.role)))
        return names

    def _rare_weights(self, found: Sequence[Sequence[str]], weights: Mapping[str, float]) -> dict[str, float]:
        """Discounts a term of the topic that many of the crawl's names have, such as the town of a local paper."""
        self._names += len(found)
        self._names_with.update(terms := [term for own in found for term in own])
        return {it: weights[it] * math.log((self._names + 100) / (self._names_with[it] + 1)) / 5 for it in set(terms)}


def _keys(kind: str, terms: Sequence[str], count: int) -> list[int]:
    """Of terms from all over the text, since a title in a script without spaces has one for every letter."""
    chosen = terms[:: max(1, len(terms) // count)][:count]
    return [*(key(kind, term) for term in chosen), *repeat(0, count - len(chosen))]
