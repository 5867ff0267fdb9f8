"""The fitted model that chooses a page's content and tells its type. benchmarks/fit_reading.py writes its arrays.

A linear model scores each block by the names of the elements around it, its first characters and its heading's. Two
small networks then correct that score in turn, from the block's shape and from where the content lies around it.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focused.documents._elements import CAPTION, CODE, HEADING, ROW
from focused.documents._features import Blocks, Floats, logistic, name_buckets, text_buckets
from focused.documents._layout import Layout

_DOCUMENTS, _LISTS = ("article", "documentation", "forum", "product", "service"), ("listing", "collection")
PAGE_TYPES = _DOCUMENTS + _LISTS
LIST_FROM = 0.35  # Below a half, since few of the fit's pages are lists.
_MOST_BLOCKS = 20_000  # The model takes 3 KB of memory for each.
_SHORT_LINE, _LONGEST_GAP = 60, 4
_words = attrgetter("words")


class Classifier:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self._cached_weights = lru_cache(maxsize=20_000)(self._weights)

    def _weights(self, words: str) -> bytes:
        """For an element around a block, holding it, or inside it, and then for each type of page.

        They are bytes because joining those is the quickest way to an array.
        """
        buckets = name_buckets(words)
        return bytes(self._arrays["names"].take(buckets, axis=0).sum(axis=0) / max(len(buckets), 1) ** 0.5)

    def _table(self, names: Any) -> Floats:
        joined = b"".join(map(self._cached_weights, names))
        return np.frombuffer(joined, np.float32).reshape(-1, 3 + len(PAGE_TYPES))

    def network(self, name: str, features: Floats) -> Floats:
        for layer in range(3):
            features = self._arrays[f"{name}_weights_{layer}"] @ features + self._arrays[f"{name}_biases_{layer}"]
            features = np.maximum(features, 0) if layer < 2 else features
        return features

    def type_scores(self, layout: Layout, about: str) -> Floats:
        """By names alone. `about` holds the words of the address and of the types that the page declares."""
        table = self._table(dict.fromkeys(map(_words, layout.elements)))
        stated = np.frombuffer(self._weights(about), np.float32)
        return np.asarray(table[:, 3:].sum(axis=0) / len(table) ** 0.5 + stated[3:], np.float32)

    def linear_scores(self, layout: Layout, blocks: Blocks) -> Floats:
        """A row for each kind of evidence. Their sum is each block's log odds."""
        of_regions = self._table(map(_words, layout.elements))
        own = of_regions[blocks.regions, 1] + self._table(map(_words, layout.inlines))[:, 2]
        of_text, as_heading = self._arrays["text"].take(text_buckets(blocks.characters), axis=1).sum(axis=2)
        of_heading = as_heading[blocks.headings] * (blocks.headings >= 0)
        return np.array([blocks.along_paths(of_regions[:, 0]), own, of_heading, of_text + self._arrays["bias"]])

    def chances(self, layout: Layout, blocks: Blocks, type_scores: Floats) -> Floats:
        """That each block is content."""
        linear = self.linear_scores(layout, blocks)
        fixed, scores = block_inputs(blocks, linear, type_scores), linear.sum(axis=0)
        for name in ("first", "second"):
            scores = self.network(name, np.concatenate([fixed, blocks.context_features(scores)]))[0]
        return logistic(scores)

    def content(self, layout: Layout, title: int | None, summary: str, types: Floats) -> tuple[list[int], list[float]]:
        """The blocks that are content, and the chance of each."""
        if not layout.has_template or len(layout.texts) > _MOST_BLOCKS:
            content = layout.outside_navigation or list(range(len(layout.texts)))
            return content, [1.0] * len(content)
        chances = self.chances(layout, blocks := Blocks(layout, title, summary), types)
        return (content := content_of(blocks, chances)), chances[content].tolist()

    def page_type(self, features: list[float], type_scores: Floats) -> tuple[str, float]:
        """The likeliest type that agrees with the chance of being a list, and that chance."""
        scores = self.network("type", np.array([*features, *type_scores.tolist()], np.float32)[:, None])[:, 0]
        odds = dict(zip(PAGE_TYPES, np.exp(scores - scores.max()).tolist(), strict=True))
        chance = round(sum(map(odds.__getitem__, _LISTS)) / sum(odds.values()), 3)
        return max(_LISTS if chance >= LIST_FROM else _DOCUMENTS, key=odds.__getitem__), chance


@cache
def fitted_classifier() -> Classifier:
    with (files("focused.documents") / "classifier.npz").open("rb") as file:
        return Classifier(np.load(file))


def block_inputs(blocks: Blocks, linear: Floats, type_scores: Floats) -> Floats:
    of_page = np.repeat(type_scores[:, None], linear.shape[1], axis=1)
    # A theme's names shift every block's score. What tells is how a block differs from the likeliest paragraph.
    relative = linear - linear[:, np.argmax(logistic(linear.sum(axis=0)) * np.minimum(blocks.prose, 500)), None]
    # One block's wording says little, and that of a whole notice or story says more.
    box = blocks.boxes[0]
    wording = np.bincount(box, linear[-1] * blocks.sizes)[box] / np.bincount(box, blocks.sizes)[box]
    return np.concatenate([blocks.fixed_features(), linear, relative, [wording], of_page], dtype=np.float32)


def content_of(blocks: Blocks, chances: Floats) -> list[int]:
    """The likely blocks, with what belongs to their sections: headings, code, tables, captions and short lines."""
    likely, expected = chances >= chances.max() / 2, chances * blocks.sizes
    # The cut that gives the best F1 is half of that F1. Where little is sure it is lower still, because losing content
    # is worse than keeping clutter.
    for _ in range(2):
        f1 = 2 * (expected @ likely) / (expected.sum() + blocks.sizes @ likely)
        likely = chances >= f1**3 / 2
    flags, places, count = blocks.flags, blocks.places, len(likely)
    is_heading, shown = flags & HEADING > 0, ~blocks.in_navigation
    before, after = _nearest(likely)
    # The smallest box around a part of a section holds the content next to it. Clutter has a box of its own.
    starts, ends = blocks.starts[blocks.boxes], blocks.ends[blocks.boxes]
    is_beside, is_between = (before >= starts) | (after < ends), (before >= starts) & (after < ends)
    is_code = (flags & CODE > 0) & (is_between[-1] | is_beside[1] & (chances > 0.02))
    is_row = (flags & ROW > 0) & is_beside[1] & (blocks.link_share < 0.5) & (chances > 0.02)
    is_caption = (flags & CAPTION > 0) & (blocks.first_copy == places) & ((chances > 0.1) | (after - before == 2))
    is_short = (
        (blocks.sizes < _SHORT_LINE) & (blocks.link_share == 0) & (after - before <= _LONGEST_GAP) & (chances > 0.1)
    )
    is_summary = blocks.is_quoted & ~(likely & blocks.is_quoted).any() & (chances > 0.02)
    # A summary may stand with the headline in a <header>, which otherwise counts as navigation.
    is_summary &= shown | (blocks.boxes[0] == (-1 if blocks.headline is None else blocks.boxes[0, blocks.headline]))
    kept = likely | is_summary | shown & (is_code | is_row | (is_caption | is_short) & is_between[1])
    # A heading stays if the first block below it does, and that of a menu goes with the menu.
    below = np.minimum(_nearest(~is_heading)[1], count - 1)
    kept |= is_heading & shown & (kept[below] & (chances > 0.02) | (chances > 0.15) & is_between[1])
    kept &= ~is_heading | shown | kept[below] & ~shown[below]
    if blocks.headline is not None and kept.sum() > 1:
        kept[blocks.headline] = False
    return np.flatnonzero(kept).tolist()


def _nearest(marked: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each place, the last marked one up to it or -1, and the first from it on or the length."""
    places = np.arange(len(marked))
    following = np.minimum.accumulate(np.where(marked, places, len(marked))[::-1])[::-1]
    return np.maximum.accumulate(np.where(marked, places, -1)), following
