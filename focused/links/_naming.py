"""Reads an address and its anchor, together its name, into the part of the evidence that is written only once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from focused.links._evidence import KEYS_OF_THE_NAME, NAME, VECTORS, key
from focused.links._paths import ROLES, read_path
from focused.links._scoring import ScoredLink, matches
from focused.text import word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

_WORD_KEYS = KEYS_OF_THE_NAME.count("words")
_USUAL_RARITY = 5.0
_EMBEDDED_PER_PAGE = 300
_UNRELATED = 0.15
"""Cosines between a topic and unrelated short texts lie around this. Text that is not embedded counts as such."""


def share(terms: Sequence[str], weights: Mapping[str, float]) -> float:
    """The terms' mean weight in the topic: 1 for a tag that is named after a keyword."""
    return sum(filter(None, map(weights.get, terms))) / max(1, len(terms))


def words_of(judge: "Judge", path: str, language: str) -> list[str]:
    return [term for term in judge.analyzer.terms(path[:200].replace("_", " "), language) if not term.isdigit()]


def read_names(judge: "Judge", links: Sequence[ScoredLink], language: str) -> Iterator[bytes]:
    """A packed `NAME` for each link of a page."""
    weights, paths = judge.term_weights(language), [read_path(scored.link.url) for scored in links]
    titles = [(it.link.anchor if it.terms else path.name)[:100] for it, path in zip(links, paths, strict=True)]
    semantic = _semantic_scores(judge, titles)
    folders = {it: words_of(judge, it, language) for it in {" ".join(path.folders) for path in paths}}
    for (link, _, _, _, terms), path, title in zip(links, paths, titles, strict=True):
        words, folder = words_of(judge, f"{path.name} {path.query}", language), " ".join(path.folders)
        distinct = list(dict.fromkeys([*terms, *words]))
        keywords = sorted(term for term in distinct if weights.get(term, 0) >= 1)
        rarities = judge.analyzer.rarities(terms, language) or [_USUAL_RARITY]
        numbered, depth = any(map(str.isdigit, path.name)), len(path.folders) + bool(path.name)
        numbers = (
            *matches([dict.fromkeys(words + folders[folder])], weights),
            *(max(share(words, weights), share(terms, weights)), min(3, len(keywords)), semantic.get(title, 0.0)),
            *(min(path.page, 1000), math.log1p(depth), path.index_like, numbered, math.log1p(min(len(terms), 4))),
            *(max(rarities) / _USUAL_RARITY - 1, min(rarities) / _USUAL_RARITY - 1, link.anchor.istitle()),
        )
        is_named = folder[:1].isalnum()  # /~name/ differs from /news/.
        shape = f"{depth} {path.index_like} {path.extension} {numbered} {not path.query} {not path.page} {is_named}"
        keys = [key("list", path.list_address), key(path.site, f"/{folder}"), key(path.site, shape)]
        # Terms from all over the name, since a title in a script without spaces has one for every letter.
        chosen = [key("word", term) for term in distinct[:: max(1, len(distinct) // _WORD_KEYS)][:_WORD_KEYS]]
        keys += [key("terms", " ".join(keywords)), *chosen, *[0] * (_WORD_KEYS - len(chosen))]
        vectors = [*word_embedder().rows(f"{link.anchor} {path.name}"), *[0] * VECTORS][:VECTORS]
        yield NAME.pack(*numbers, *keys, *vectors, ROLES.index(path.role), bool(terms))


def _semantic_scores(judge: "Judge", texts: Sequence[str]) -> dict[str, float]:
    """With the `semantic` extra, above 0 for a text near the topic. Only the first few hundred are read."""
    if judge.embedder is None or not any(texts) or (topic := judge.topic_embedding()) is None:
        return {}
    wanted = list(dict.fromkeys(filter(None, texts)))[:_EMBEDDED_PER_PAGE]
    return dict(zip(wanted, (judge.embedder.embed(wanted) @ topic - _UNRELATED).tolist(), strict=True))
