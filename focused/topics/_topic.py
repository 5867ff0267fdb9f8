"""What a crawl is about."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from pathlib import Path
from typing import Any

from focused.archive import without_query_secrets


@dataclass(frozen=True)
class Topic:
    """What a crawl looks for, and where it starts.

    >>> Topic("opera", keywords=("aria", "libretto"), seeds=("https://example.org/",)).keywords
    ('aria', 'libretto')

    Args:
        name: The topic's name in results. "outlier" is reserved.
        keywords: Words and phrases that count in every language, the most telling first.
        keywords_by_language: More keywords, by ISO 639-1 code.
        unwanted: Words that count against a page.
        seeds: The addresses that a crawl starts from.
        places: An event's place names.
        since: An event's first day.
        until: An event's last day.
        examples: Files, folders or archives of pages on the topic.
        counterexamples: The same, of pages off the topic.
        dictionary: Further words with weights, as `focused train` writes them.
        description: Free text.
        about: The topic as a sentence or a paragraph, from which keywords are derived.
        like: Addresses of pages on the topic, from which keywords are derived. They are seeds too.
        required: Terms that a kept page must hold. Each may have alternatives, as "Lisbon|Porto" has.
        credentials: The user and password that a seed came with, by origin. Never written to a file or a store.
        secret_seeds: The seeds that came with a key in their query. In `seeds` and `like` they have a placeholder.
    """

    name: str
    keywords: tuple[str, ...] = ()
    keywords_by_language: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unwanted: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    examples: tuple[Path, ...] = ()
    counterexamples: tuple[Path, ...] = ()
    dictionary: Mapping[str, float] = field(default_factory=dict)
    description: str = ""
    credentials: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False, compare=False)
    about: str = ""
    like: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    secret_seeds: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        public = {seed: without_query_secrets(seed) if "=" in seed else seed for seed in (*self.like, *self.seeds)}
        secret = (*self.secret_seeds, *(seed for seed in public if public[seed] != seed))
        object.__setattr__(self, "secret_seeds", secret)
        object.__setattr__(self, "seeds", tuple(dict.fromkeys(public.values())))
        object.__setattr__(self, "like", tuple(public[seed] for seed in self.like))


def topic_to_dict(topic: Topic) -> dict[str, Any]:
    """The topic as JSON-safe values, without its secrets."""
    values = {it.name: getattr(topic, it.name) for it in fields(topic) if it.repr}
    values["keywords_by_language"] = dict(topic.keywords_by_language)
    values["dictionary"] = {word: float(weight) for word, weight in topic.dictionary.items()}
    return dict(json.loads(json.dumps(values, default=str)))


def topic_from_dict(stored: Mapping[str, Any]) -> Topic:
    """The inverse of `topic_to_dict`. It reads no file, so the examples need not exist any more."""
    if not isinstance(stored.get("name"), str):
        raise ValueError("a topic needs a name")
    values: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in stored.items()}
    values["keywords_by_language"] = {code: tuple(it) for code, it in stored.get("keywords_by_language", {}).items()}
    values |= {name: date.fromisoformat(stored[name]) for name in ("since", "until") if stored.get(name)}
    values |= {name: tuple(map(Path, stored.get(name, ()))) for name in ("examples", "counterexamples")}
    return Topic(**values)


def accept_language(topics: Iterable[Topic], wanted: Iterable[str] = ()) -> str | None:
    """The Accept-Language header that asks for the `wanted` languages, or else for those of the topics, if any."""
    languages = list(dict.fromkeys(wanted or (code for topic in topics for code in topic.keywords_by_language)))[:9]
    if not languages:
        return None
    others = [f"{language};q=0.{10 - rank}" for rank, language in enumerate(languages) if rank]
    return ", ".join([languages[0], *others, "*;q=0.1"])
