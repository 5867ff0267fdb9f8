"""What the model knows of a page's blocks. Each feature is worked out for all blocks at once.

Changing anything here, or the words and flags of elements, calls for a new fit: see benchmarks/fit_reading.py.
"""

from operator import attrgetter
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from focused.documents._elements import HEADING, MODEL_FLAGS
from focused.documents._layout import Layout

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

NAME_BUCKETS, TEXT_BITS = 1 << 14, 15
_OPENING = 48
"""The characters at the start of a block that the model reads."""
_LEVELS, _QUOTED, _LONGEST_LABEL = 4, 40, 20
_SENTENCE_ENDS = tuple('.!?。！？”"…।؟')
_FLAG_BITS = 1 << np.arange(MODEL_FLAGS)[:, None]
_NEAR = np.array([-2, -1, 1, 2])[:, None]
_WINDOWS = np.array([-12, -4, 0, 1, 5, 13])[:, None]


def name_buckets(words: str) -> list[int]:
    return [crc32(word.encode(errors="replace")) % NAME_BUCKETS for word in words.split()]


def openings(texts: list[str]) -> NDArray[np.uint32]:
    """The first characters of each text, padded with zeros."""
    return np.array(texts, f"U{_OPENING}").view(np.uint32).reshape(-1, _OPENING)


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
    totals = np.zeros((len(rows), rows.shape[1] + 1), np.float32)
    np.cumsum(rows, axis=1, out=totals[:, 1:])
    return totals


class Blocks:
    """A page's blocks as arrays. Features are rows, with a column for each block."""

    def __init__(self, layout: Layout, headline: int | None, description: str) -> None:
        texts, count = layout.texts, len(layout.texts)
        self.places = np.arange(count)
        self.headline = headline
        self.characters = openings(texts)
        # The block that the page's description quotes is its summary or its opening.
        quoted = openings([description])[0, :_QUOTED]
        self.is_quoted = (self.characters[:, :_QUOTED] == quoted).all(axis=1) & (len(description) >= _QUOTED)
        self.flags, self.regions = np.array(layout.flags), np.array(layout.regions)
        self.in_navigation = np.array(layout.in_navigation)
        lengths = np.fromiter(map(len, texts), np.float32, count)
        self.link_share = np.array(layout.linked, np.float32) / lengths
        # A character of Chinese, Japanese or Korean says about as much as three letters.
        self.sizes = lengths * np.where(self.characters[:, :4].max(axis=1) >= 0x3000, np.float32(3), np.float32(1))
        self.is_sentence = np.array([text.endswith(_SENTENCE_ENDS) for text in texts])
        self.prose = self.sizes * (1 - self.link_share) * (self.sizes > 60)
        seen: dict[str, int] = {}
        self.first_copy = np.array(list(map(seen.setdefault, texts, range(count))))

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
        self.boxes = np.array(boxes)
        """For each level, the box around each block. The first is the smallest that holds another block too."""
        headings = np.maximum.accumulate(self.places * (self.flags & HEADING > 0))
        is_under = (self.flags[headings] & HEADING > 0) & (self.places < self.ends[boxes[0][headings]])
        self.headings = np.where(is_under & (headings != headline), headings, -1)
        """For each block, the heading of its section, or -1. A heading is its own."""

        # Blocks in the same slot of the template, as the posts of a thread are, tend to share their fate.
        slots: dict[str, int] = {}
        slot = np.array(list(map(slots.setdefault, map(attrgetter("slot"), layout.elements), range(len(parents)))))
        paths = (slot * len(slot) + slot[parents]) * len(slot) + slot[parents[parents]]
        self.slots = np.unique(paths[self.regions], return_inverse=True)[1]
        siblings = np.unique((parents * len(slot) + slot)[is_box], return_inverse=True)[1]
        self.box_repeats = np.bincount(siblings)[siblings]

    def along_paths(self, weights: Floats) -> Floats:
        """For each block, the sum of the weights of the regions around it."""
        size = len(self.places) + 1
        steps = np.bincount(self.region_starts, weights, size) - np.bincount(self.region_ends, weights, size)
        return np.cumsum(steps[:-1]).astype(np.float32)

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
        return np.concatenate(
            [
                basic,
                np.array(own, np.float32),
                self.flags & _FLAG_BITS > 0,
                basic.take(places + _NEAR, axis=1, mode="clip").reshape(-1, count),
                np.array(of_boxes, np.float32).take(self.boxes, axis=1).reshape(-1, count),
            ],
            dtype=np.float32,
        )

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
        ]  # fmt: skip
        return np.concatenate(
            [
                np.array(own, np.float32),
                chances.take(places + _NEAR, mode="clip"),
                windows[1] / (windows[0] + 1),
                np.array(of_boxes, np.float32).take(self.boxes, axis=1).reshape(-1, count),
            ],
            dtype=np.float32,
        )
