"""What a crawl is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path


@dataclass(frozen=True)
class Topic:
    name: str
    keywords: tuple[str, ...] = ()
    """Words and phrases that count in every language."""
    keywords_by_language: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """More of them, by ISO 639-1 code."""
    unwanted: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    examples: tuple[Path, ...] = ()
    """Files, folders or archives of pages on the topic."""
    counterexamples: tuple[Path, ...] = ()
    dictionary: Mapping[str, float] = field(default_factory=dict)
    """Further words with weights, as `focused train` grows them."""
    description: str = ""
