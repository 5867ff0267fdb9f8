"""Whether a revisited page has changed in a way that a reader would care about."""

import re

_WORD = r"[^\W\d]{3,12}\.?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_MOMENTS = re.compile(
    "|".join(
        [
            r"\d{4}[-/.年]\d\d?[-/.月]\d\d?[t日]?",
            r"\b\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)\b",
            rf"\b(?:{_DAY}\s+(?:de )?{_WORD}|{_MONTH}\s+{_DAY}),?\s+(?:de )?\d{{4}}\b",
            rf"\b(?:{_DAY}\s+{_MONTH}|{_MONTH}\s+{_DAY})(?!\w)",
            r"\d\d?[:h]\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]\.?m\b\.?)?(?:z\b|\s?(?:utc|gmt)\b|\s?[+-]\d\d:?\d\d)?",
            r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b",
            r"\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago\b",
        ]
    )
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{4}[.!?])\s+")
_WORDS_OF_A_STAMP = 5


def same_text(old: str, new: str) -> bool:
    """Equal but for case, spacing and time stamps. A date in a sentence of the text is part of the text."""
    return old == new or _without_stamps(old) == _without_stamps(new)


def _without_stamps(text: str) -> list[str]:
    words: list[str] = []
    for line in text.lower().splitlines():
        sentences = _SENTENCE_END.split(line)
        for index, sentence in enumerate(sentences):
            rest = re.findall(r"\w+", _MOMENTS.sub(" ", sentence)) if index in (0, len(sentences) - 1) else None
            words += rest if rest is not None and len(rest) <= _WORDS_OF_A_STAMP else sentence.split()
    return words
