"""Whether a revisited page has changed in a way that a reader would care about."""

import re

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_MOMENTS = re.compile(
    "|".join(
        [
            r"\b\d{4}[-/.]\d\d?[-/.]\d\d?t?",
            r"\b\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)\b",
            rf"\b(?:{_DAY}\s+{_MONTH}|{_MONTH}\s+{_DAY}),?\s+\d{{4}}\b",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]\.?m\b\.?)?(?:z\b|\s?(?:utc|gmt)\b|[+-]\d\d:?\d\d)?",
            r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,",
            r"\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago\b",
        ]
    )
)


def same_text(old: str, new: str) -> bool:
    """Equal but for dates, times of day, case and spacing."""
    return old == new or _without_moments(old) == _without_moments(new)


def _without_moments(text: str) -> list[str]:
    return _MOMENTS.sub(" ", text.lower()).split()
