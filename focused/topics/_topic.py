"""What a crawl is about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
    secret_seeds: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        public = {seed: without_query_secrets(seed) if "=" in seed else seed for seed in (*self.like, *self.seeds)}
        secret = (*self.secret_seeds, *(seed for seed in public if public[seed] != seed))
        object.__setattr__(self, "secret_seeds", secret)
        object.__setattr__(self, "seeds", tuple(dict.fromkeys(public.values())))
        object.__setattr__(self, "like", tuple(public[seed] for seed in self.like))


def topic_to_dict(topic: Topic) -> dict[str, Any]:
    """The topic as JSON-safe values, without its credentials."""
    return {
        "name": topic.name,
        "description": topic.description,
        "keywords": list(topic.keywords),
        "keywords_by_language": {language: list(words) for language, words in topic.keywords_by_language.items()},
        "unwanted": list(topic.unwanted),
        "seeds": list(topic.seeds),
        "places": list(topic.places),
        "since": topic.since and topic.since.isoformat(),
        "until": topic.until and topic.until.isoformat(),
        "examples": [str(path) for path in topic.examples],
        "counterexamples": [str(path) for path in topic.counterexamples],
        "dictionary": {word: float(weight) for word, weight in topic.dictionary.items()},
        "about": topic.about,
        "like": list(topic.like),
    }


def topic_from_dict(values: Mapping[str, Any]) -> Topic:
    """The inverse of `topic_to_dict`. It reads no file, so the examples need not exist any more."""
    by_language = values.get("keywords_by_language", {})
    return Topic(
        name=values["name"],
        description=values.get("description", ""),
        keywords=tuple(values.get("keywords", ())),
        keywords_by_language={language: tuple(words) for language, words in by_language.items()},
        unwanted=tuple(values.get("unwanted", ())),
        seeds=tuple(values.get("seeds", ())),
        places=tuple(values.get("places", ())),
        since=date.fromisoformat(values["since"]) if values.get("since") else None,
        until=date.fromisoformat(values["until"]) if values.get("until") else None,
        examples=tuple(map(Path, values.get("examples", ()))),
        counterexamples=tuple(map(Path, values.get("counterexamples", ()))),
        dictionary=dict(values.get("dictionary", {})),
        about=values.get("about", ""),
        like=tuple(values.get("like", ())),
    )


def accept_language(topics: Iterable[Topic], wanted: Iterable[str] = ()) -> str | None:
    """The Accept-Language header that asks for the `wanted` languages, or else for those of the topics, if any."""
    languages = list(dict.fromkeys(wanted or (code for topic in topics for code in topic.keywords_by_language)))[:9]
    if not languages:
        return None
    others = [f"{language};q=0.{10 - rank}" for rank, language in enumerate(languages) if rank]
    return ", ".join([languages[0], *others, "*;q=0.1"])
