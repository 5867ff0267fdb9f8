"""Topics from the arguments of the spider or a command."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from focused.errors import InputError
from focused.topics._dates import check_window, parse_date
from focused.topics._files import StrPath, exists
from focused.topics._seeds import SeedSource, load_seeds
from focused.topics._topic import Topic
from focused.topics._topic_file import load_without
from focused.topics._words import required_terms, word_list

_WORDS_IN_A_NAME = 6


def resolve_topics(
    topic: StrPath | Topic | Sequence[StrPath | Topic] | None = None,
    keywords: str | Sequence[str] | None = None,
    seeds: SeedSource | None = None,
    places: str | Sequence[str] | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    about: str | None = None,
    like: SeedSource | None = None,
    unwanted: str | Sequence[str] | None = None,
    required: str | Sequence[str] | None = None,
) -> list[Topic]:
    """The topics that the arguments describe. What is given beside `topic` replaces what its file says."""
    given: dict[str, Any] = {}
    if keywords and (words := word_list(keywords, "keywords")):
        if not any(character.isalnum() for word in words for character in word):
            raise InputError("keywords holds no word. Give words and phrases, like 'opera, string quartet'.")
        given.update(keywords=words, keywords_by_language={})
    given |= {name: word_list(it, name) for name, it in (("places", places), ("unwanted", unwanted)) if it}
    if since:
        given["since"] = parse_date(since, "since")
    if until:
        given["until"] = parse_date(until, "until", last=True)
    for name, source in (("like", like), ("seeds", seeds)):
        if source:
            listed = load_seeds(source, where=name)
            given[name] = tuple(listed.addresses.values())
            given["credentials"] = given.get("credentials", {}) | listed.credentials
    if about and str(about).strip():
        given["about"] = str(about).strip()
    if required:
        given["required"] = required_terms(word_list(required, "required"))
    subject = next((name for name in ("keywords", "about", "like") if given.get(name)), None)

    replaced = {*given, *(("vocabulary", "concepts") if "keywords" in given else ())}
    topics = [item if isinstance(item, Topic) else load_without(item, replaced) for item in _named(topic)]
    if not topics and not subject and not given.get("required"):
        raise InputError(
            "Say what to look for: give a topic, like 'music', or keywords, like 'opera, string quartet', "
            "or a sentence as `about`, or pages as `like`."
        )
    if len(topics) > 1 and subject:
        raise InputError(f"{subject} would make these topics all the same. Put each topic's {subject} in its own file.")
    topics = [replace(item, **given) for item in topics or [Topic(_name_after(given))]]
    _check(topics)
    return topics


def _named(topic: StrPath | Topic | Sequence[StrPath | Topic] | None) -> list[StrPath | Topic]:
    if isinstance(topic, str) and not exists(topic):
        return [*dict.fromkeys(name.strip() for name in topic.split(",") if name.strip())]
    return [topic] if isinstance(topic, str | os.PathLike | Topic) else list(topic or ())


def _name_after(given: dict[str, Any]) -> str:
    """The first keyword, or else the start of the sentence, or else the end of the first address."""
    if "keywords" in given:
        name: str = given["keywords"][0]
    elif "about" in given:
        name = "-".join(re.findall(r"\w+", given["about"].lower())[:_WORDS_IN_A_NAME])[:80]
    elif "like" in given:
        words = re.findall(r"[^\W_]+", given["like"][0].partition("?")[0].lower())[1:]
        name = "-".join(["like", *words[-_WORDS_IN_A_NAME:]])[:80]
    else:
        name = given["required"][0].partition("|")[0]
    return "outliers" if name == "outlier" else name


def _check(topics: list[Topic]) -> None:
    names = [topic.name for topic in topics]
    for topic in topics:
        check_window(topic.since, topic.until, f"The topic {topic.name!r}")
        if names.count(topic.name) > 1:
            raise InputError(f"Two topics are named {topic.name!r}. Give each its own name = line.")
        if topic.name == "outlier":
            raise InputError("'outlier' stands for the pages that fit no topic. Give the topic another name = line.")
