"""The fitted model that chooses a page's content and tells its type. benchmarks/fit_reading.py writes its arrays.

A linear model scores each block by the names of the elements around it, its first characters and its heading's. Two
small networks then correct that score in turn, from the block's shape and from where the content lies around it.
Changing a feature, or the words and flags of elements, calls for a new fit.
"""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from focused.documents._elements import CAPTION, CODE, HEADING, MODEL_FLAGS, ROW
from focused.documents._layout import Layout

Floats = NDArray[np.float32]

_DOCUMENTS, _LISTS = ("article", "documentation", "forum", "product", "service"), ("listing", "collection")
PAGE_TYPES = _DOCUMENTS + _LISTS
LIST_FROM = 0.3  # Below a half, since few of the fit's pages are lists.
_FEW_LINKS = 10  # The fit has hardly any page with fewer, so there the model must be surer of a list.
_MOST_BLOCKS = 20_000  # The model takes 3 KB of memory for each.
_SHORT_LINE, _LONGEST_GAP = 60, 4
NAME_BUCKETS, TEXT_BITS = 1 << 14, 15
_OPENING = 48  # The characters at the start of a block that the model reads.
_LEVELS, _QUOTED, _LONGEST_LABEL = 4, 40, 20
_SENTENCE_ENDS = tuple('.!?。！？”"…।؟')
_NEAR, _WINDOWS = np.array([-2, -1, 1, 2])[:, None], np.array([-12, -4, 0, 1, 5, 13])[:, None]


def name_buckets(words: str) -> list[int]:
    return [crc32(word.encode(errors="replace")) % NAME_BUCKETS for word in words.split()]


def text_buckets(characters: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """A hash of every four characters in a row, whatever their case. Padding has bucket 0."""
    folded = characters | (characters > 0) * np.uint32(32)
    pairs = folded[:, :-1] * np.uint32(8191) + folded[:, 1:]
    mixed = (pairs[:, :-2] * np.uint32(0x9E3779B1) + pairs[:, 2:]) * np.uint32(0x85EBCA6B)
    return np.asarray(mixed >> np.uint32(32 - TEXT_BITS))


def logistic(scores: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * scores))


def _totals(rows: Floats) -> Floats:
    """Running totals with a leading zero, so that the sum over a range is one subtraction."""
    return np.hstack([np.zeros((len(rows), 1), np.float32), rows]).cumsum(axis=1)


class Blocks:
    """A page's blocks as arrays. Features are rows, with a column for each block."""

    def __init__(self, layout: Layout, headline: int | None, description: str) -> None:
        texts, count = layout.texts, len(layout.texts)
        self.places, self.headline = np.arange(count), headline
        self.characters = np.array(texts, f"U{_OPENING}").view(np.uint32).reshape(-1, _OPENING)  # Padded with zeros.
        # Blocks that start alike count as copies. A copy of the page's description is its summary or its opening.
        seen: dict[str, int] = {}
        self.first_copy = np.array([seen.setdefault(text[:_QUOTED], place) for place, text in enumerate(texts)])
        repeats = (len(it) > _QUOTED and texts[seen[it[:_QUOTED]]].startswith(it.rstrip(".… ")) for it in texts)
        self.is_repeat = np.fromiter(repeats, bool) & (self.first_copy < self.places)  # It adds nothing to the first.
        self.is_quoted = (self.first_copy == seen.get(description[:_QUOTED], -1)) & (len(description) >= _QUOTED)
        self.flags, self.regions = np.array(layout.flags), np.array(layout.regions)
        self.in_navigation = np.array(layout.in_navigation)
        lengths = np.fromiter(map(len, texts), np.float32, count)
        self.link_share = np.array(layout.linked, np.float32) / lengths
        # A character of Chinese, Japanese or Korean says about as much as three letters.
        self.sizes = lengths * np.where(self.characters[:, :4].max(axis=1) >= 0x3000, np.float32(3), np.float32(1))
        self.is_sentence = np.array([text.endswith(_SENTENCE_ENDS) for text in texts])
        self.prose = self.sizes * (1 - self.link_share) * (self.sizes > 60)

        parents, self.region_starts, self.region_ends = np.array([layout.parents, layout.starts, layout.ends])
        # Wrappers around the same blocks count as one *box*.
        is_box = np.ones(len(parents), bool)
        is_box[1:] = (np.diff(self.region_starts) != 0) | (np.diff(self.region_ends) != 0)
        box_of = np.cumsum(is_box) - 1
        self.starts, self.ends, outer = self.region_starts[is_box], self.region_ends[is_box], box_of[parents[is_box]]
        own = box_of[self.regions]
        boxes = [np.where(self.ends[own] - self.starts[own] > 1, own, outer[own])]
        for _ in range(_LEVELS - 1):
            boxes.append(outer[boxes[-1]])
        self.boxes = np.array(boxes)  # By level. Each block's first is the smallest that holds another block too.
        headings = np.maximum.accumulate(self.places * (self.flags & HEADING > 0))
        is_under = (self.flags[headings] & HEADING > 0) & (self.places < self.ends[boxes[0][headings]])
        self.headings = np.where(is_under & (headings != headline), headings, -1)  # Of each block's section, or -1.

        # Blocks in the same slot of the template, as the posts of a thread are, tend to share their fate.
        slots: dict[str, int] = {}
        slot = np.array([slots.setdefault(element.slot, len(slots)) for element in layout.elements])
        paths = (slot * len(slot) + slot[parents]) * len(slot) + slot[parents[parents]]
        self.slots = np.unique(paths[self.regions], return_inverse=True)[1]
        siblings = np.unique((parents * len(slot) + slot)[is_box], return_inverse=True)[1]
        self.box_repeats = np.bincount(siblings)[siblings]

    def fixed_features(self) -> Floats:
        """Those that need no guess at the content: the block's own, its neighbours' and its boxes'."""
        places, sizes, count, characters = self.places, self.sizes, len(self.places), self.characters
        shown, headline = np.minimum(sizes, _OPENING), -1 if self.headline is None else self.headline
        log_size, is_heading = np.log(sizes), self.flags & HEADING > 0
        distance = (places - headline) * (headline >= 0)
        basic = np.array([log_size, self.link_share, self.is_sentence, is_heading], np.float32)
        totals = _totals(np.array([sizes, sizes * self.link_share, self.prose, is_heading], np.float32))
        size, linked, prose, headings = totals[:, self.ends] - totals[:, self.starts]
        blocks, all_prose = self.ends - self.starts, totals[2, -1] + 1
        size = np.maximum(size, 1)
        of_boxes = [
            np.log(size), linked / size, prose / all_prose, np.log(blocks), headings / blocks, np.log(self.box_repeats),
            (self.starts <= headline) & (headline < self.ends),
        ]  # fmt: skip
        box, in_slot = self.boxes[0], np.bincount(self.slots)
        beside, in_slot_prose = np.bincount(box, self.prose), np.bincount(self.slots, self.prose)
        has_label = (characters[:, :_LONGEST_LABEL] == ord(":")).any(axis=1)
        own = [
            has_label, has_label * self.link_share, self.headings >= 0,
            self.in_navigation, self.is_quoted, sizes > 80, places / count, totals[2, :-1] / all_prose,
            (characters - 48 < 10).sum(axis=1) / shown, (characters - 65 < 26).sum(axis=1) / shown,
            np.sign(distance), np.log1p(np.abs(distance)), places == headline,
            (totals[2, :-1] - totals[2, max(headline, 0)]) / all_prose,
            self.first_copy < places, np.log(np.bincount(self.first_copy)[self.first_copy]),
            (beside / (beside.max() + 1))[box], (places - self.starts[box]) / blocks[box], places == self.ends[box] - 1,
            np.log(in_slot)[self.slots], (in_slot_prose / all_prose)[self.slots],
            np.log1p(in_slot_prose / in_slot)[self.slots], np.full(count, np.log(all_prose)),
        ]  # fmt: skip
        flags = self.flags & 1 << np.arange(MODEL_FLAGS)[:, None] > 0
        near = basic.take(places + _NEAR, axis=1, mode="clip").reshape(-1, count)
        return np.concatenate([basic, np.array(own, np.float32), flags, near, self._by_level(of_boxes)])

    def context_features(self, scores: Floats) -> Floats:
        """Where the content lies around each block, by an earlier guess at every block's log odds."""
        places, sizes, count = self.places, self.sizes, len(self.places)
        chances = logistic(scores)
        content = chances * sizes
        totals = _totals(np.array([sizes, content, chances]))
        all_content = totals[1, -1] + 1
        size, inside, votes = totals[:, self.ends] - totals[:, self.starts]
        best = np.argmax(2 * inside - size)
        # The first likely paragraph: what stands with it is the story, and what comes later may be the comments.
        lead = np.argmax(totals[1, 1:] > min(200, all_content / 2))
        with_lead = (self.starts <= lead) & (lead < self.ends)
        story = self.boxes[:2, lead, None]
        repeats = chances[self.first_copy] * (self.first_copy < places)  # As a reply that quotes a post does.
        of_boxes = [inside / (size + 1), inside / all_content, votes / (self.ends - self.starts), with_lead]
        edges = totals[:2].take(places + _WINDOWS, axis=1, mode="clip")
        windows = edges[:, 1:] - edges[:, :-1]
        own = [
            scores, chances, chances - all_content / totals[0, -1], scores - scores.max(), totals[1, :-1] / all_content,
            np.log1p(totals[1, :-1]), np.log(np.maximum(all_content - totals[1, 1:], 1)),
            places < self.starts[best], places >= self.ends[best], self.slots == self.slots[lead],
            *(places >= self.ends[story]), np.full(count, np.log1p(inside[story[0, 0]])),
            (np.bincount(self.slots, content) / np.bincount(self.slots, sizes))[self.slots],
            (np.bincount(self.slots, content) / all_content)[self.slots],
            repeats, repeats * self.is_repeat, self.in_box(repeats),
        ]  # fmt: skip
        near, shares = chances.take(places + _NEAR, mode="clip"), windows[1] / (windows[0] + 1)
        return np.concatenate([np.array(own, np.float32), near, shares, self._by_level(of_boxes)])

    def in_box(self, values: Floats) -> Any:
        """For each block, the mean of the values in its smallest box."""
        box = self.boxes[0]
        return np.bincount(box, values * self.sizes)[box] / np.bincount(box, self.sizes)[box]

    def _by_level(self, of_boxes: list[Any]) -> Floats:
        return np.array(of_boxes, np.float32).take(self.boxes, axis=1).reshape(-1, len(self.places))


class Classifier:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self._cached_weights = lru_cache(maxsize=20_000)(self._weights)

    def _weights(self, words: str) -> bytes:
        """For an element around a block, holding it, or inside it, and for each type of page. Bytes join fastest."""
        buckets = name_buckets(words)
        return bytes(self._arrays["names"].take(buckets, axis=0).sum(axis=0) / max(len(buckets), 1) ** 0.5)

    def _table(self, names: Iterable[str]) -> Floats:
        joined = b"".join(map(self._cached_weights, names))
        return np.frombuffer(joined, np.float32).reshape(-1, 3 + len(PAGE_TYPES))

    def network(self, name: str, features: Floats) -> Floats:
        for layer in range(3):
            features = self._arrays[f"{name}_weights_{layer}"] @ features + self._arrays[f"{name}_biases_{layer}"]
            features = np.maximum(features, 0) if layer < 2 else features
        return features

    def type_scores(self, layout: Layout, about: str) -> Floats:
        """By names alone. `about` holds the words of the address and of the types that the page declares."""
        table = self._table({element.words: 0 for element in layout.elements})
        stated = np.frombuffer(self._weights(about), np.float32)
        return np.asarray(table[:, 3:].sum(axis=0) / len(table) ** 0.5 + stated[3:], np.float32)

    def linear_scores(self, layout: Layout, blocks: Blocks) -> Floats:
        """A row for each kind of evidence. Their sum is each block's log odds."""
        of_regions = self._table([element.words for element in layout.elements])
        own = of_regions[blocks.regions, 1] + self._table([element.words for element in layout.inlines])[:, 2]
        of_text, as_heading = self._arrays["text"].take(text_buckets(blocks.characters), axis=1).sum(axis=2)
        of_heading = as_heading[blocks.headings] * (blocks.headings >= 0)
        around, size = of_regions[:, 0], len(own) + 1
        steps = np.bincount(blocks.region_starts, around, size) - np.bincount(blocks.region_ends, around, size)
        return np.array([np.cumsum(steps[:-1]), own, of_heading, of_text + self._arrays["bias"]], np.float32)

    def content(self, layout: Layout, title: int | None, summary: str, types: Floats) -> tuple[list[int], list[float]]:
        """The blocks that are content, and the chance of each."""
        if not layout.has_template or len(layout.texts) > _MOST_BLOCKS:
            content = layout.outside_navigation or list(range(len(layout.texts)))
            return content, [1.0] * len(content)
        linear = self.linear_scores(layout, blocks := Blocks(layout, title, summary))
        fixed, scores = block_inputs(blocks, linear, types), linear.sum(axis=0)
        for name in ("first", "second"):
            scores = self.network(name, np.concatenate([fixed, blocks.context_features(scores)]))[0]
        return (content := content_of(blocks, logistic(scores), types)), logistic(scores[content]).tolist()

    def page_type(self, features: list[float], type_scores: Floats, links: int) -> tuple[str, float]:
        """The likeliest type that agrees with the chance of being a list, and that chance."""
        scores = self.network("type", np.array([*features, *type_scores.tolist()], np.float32)[:, None])[:, 0]
        odds = dict(zip(PAGE_TYPES, np.exp(scores - scores.max()).tolist(), strict=True))
        odds |= {kind: odds[kind] * min(1, (links + 1) / _FEW_LINKS) for kind in _LISTS}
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
    wording = blocks.in_box(linear[-1])  # One block's says little, and that of a whole notice or story says more.
    return np.concatenate([blocks.fixed_features(), linear, relative, [wording], of_page], dtype=np.float32)


def content_of(blocks: Blocks, chances: Floats, type_scores: Floats) -> list[int]:
    """The likely blocks, with what belongs to their sections: headings, code, tables, captions and short lines."""
    likely, expected = chances >= chances.max() / 2, chances * blocks.sizes
    # Where little is sure the cut is low, because losing content is worse than keeping clutter.
    for _ in range(2):
        f1 = 2 * (expected @ likely) / (expected.sum() + blocks.sizes @ likely)
        likely = chances >= 0.68 * f1**4
    flags, shown, (before, after) = blocks.flags, ~blocks.in_navigation, _nearest(likely)
    # The second box around a part of a section holds the content next to it. Clutter has a box of its own.
    follows, precedes = before >= blocks.starts[blocks.boxes[1]], after < blocks.ends[blocks.boxes[1]]
    is_verbatim = (flags & (CODE | ROW) > 0) & (blocks.link_share < 0.5) & (follows | precedes) & (chances > 0.02)
    is_short = (blocks.sizes < _SHORT_LINE) & (blocks.link_share == 0) & (after - before <= _LONGEST_GAP)
    is_minor = (is_short | (flags & CAPTION > 0) & (blocks.first_copy == blocks.places)) & (chances > 0.2)
    is_summary = blocks.is_quoted & ~(likely & blocks.is_quoted).any() & (chances > 0.15)
    kept = likely | is_summary | shown & (is_verbatim | is_minor & follows & precedes)
    if PAGE_TYPES[type_scores.argmax()] == "forum":  # Quotations and signatures only repeat what stands above.
        kept &= ~(blocks.is_repeat & kept[blocks.first_copy] & (flags & (CODE | ROW) == 0))
    # A heading stays if the first block below it does, and that of a menu goes with the menu.
    is_heading = flags & HEADING > 0
    below = np.minimum(_nearest(~is_heading)[1], len(kept) - 1)
    kept |= is_heading & shown & (kept[below] & (chances > 0.02) | (chances > 0.15) & follows & precedes)
    kept &= ~is_heading | shown | kept[below] & ~shown[below]
    if blocks.headline is not None and kept.sum() > 1:
        kept[blocks.headline] = False
    return np.flatnonzero(kept).tolist()


def _nearest(marked: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each place, the last marked one up to it or -1, and the first from it on or the length."""
    places = np.arange(len(marked))
    following = np.minimum.accumulate(np.where(marked, places, len(marked))[::-1])[::-1]
    return np.maximum.accumulate(np.where(marked, places, -1)), following
