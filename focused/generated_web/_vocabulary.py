"""The words of a generated web, sorted into themes."""

import random
import re
from collections.abc import Sequence
from urllib.parse import quote

from focused.errors import InputError
from focused.generated_web import _english

_FRAMES = 1024
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeio"]


class SubjectWords:
    themes: list[list[str]]
    """The topic's themes come first."""
    frames: list[tuple[str, int]]
    """Sentences with a "%s" for each word that depends on the page, and their lengths."""

    def __init__(self, topic_words: Sequence[str] | None, other_words: Sequence[str] | None, seed: int) -> None:
        rng = random.Random(seed)
        if topic_words is None:
            self.keywords = _english.KEYWORDS.split()
            topical = [theme.split() for theme in _english.TOPIC_THEMES]
        else:
            words = _checked(topic_words, "topic_words")
            self.keywords = words[:8]
            topical = _divide(words[8:], 4) if len(words) >= 16 else [words]
        taken = {*self.keywords, *(word for theme in topical for word in theme)}
        if other_words is None:
            self.common = [word for word in _english.NOUNS.split() if word not in taken]
            others = [[word for word in theme.split() if word not in taken] for theme in _english.OTHER_THEMES]
            self.vague_anchors = list(_english.VAGUE_ANCHORS)
            fillers = {"A": _english.ADJECTIVES.split(), "V": _english.VERBS.split(), "N": ["%s"]}
            frames = [
                re.sub(r"\b[AVN]\b", lambda slot: rng.choice(fillers[slot[0]]), rng.choice(_english.SENTENCES))
                for _ in range(_FRAMES)
            ]
        else:
            # The words may be of any language, so the sentences get no English.
            words = [word for word in _checked(other_words, "other_words") if word not in taken]
            if not words:
                raise InputError("other_words must hold a word that the topic's words lack.")
            self.common = self.vague_anchors = words[: len(words) // 3 + 1]
            others = _divide(words[len(self.common) :] or words, 8)
            openings = [word.capitalize().replace("%", "%%") for word in self.common]
            frames = [rng.choice(openings) + " %s" * rng.randint(6, 12) + "." for _ in range(_FRAMES)]
        self.frames = [(frame, frame.count(" ") + 1) for frame in frames]
        self.topic_themes = len(topical)
        self.themes = [*topical, *filter(None, others)]
        everything = {*taken, *self.common, *(word for theme in others for word in theme)}
        self.slugs = {word: quote(re.sub(r"[\s/.]+", "-", word.lower()), safe="") for word in everything}


def invented_name(bits: int) -> str:
    """One of 16 million names, which set pages apart and make the vocabulary grow as a real one does."""
    syllables = _SYLLABLES
    name = syllables[bits & 63] + syllables[bits >> 6 & 63] + syllables[bits >> 12 & 63] + syllables[bits >> 18 & 63]
    return name.capitalize()


def _checked(words: Sequence[str], parameter: str) -> list[str]:
    listed = re.split(r"," if "," in words else r"\s", words) if isinstance(words, str) else words
    distinct = list(dict.fromkeys(word.strip() for word in listed if word.strip()))
    if not distinct or any("<" in word for word in distinct):
        raise InputError(f"{parameter} must be a list of one or more words, without markup.")
    return distinct


def _divide(words: list[str], most: int) -> list[list[str]]:
    parts = max(1, min(most, len(words) // 6))
    return [words[len(words) * part // parts : len(words) * (part + 1) // parts] for part in range(parts)]
