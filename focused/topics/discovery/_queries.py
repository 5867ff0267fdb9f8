"""What to ask a search service about a topic."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from focused.topics import Topic

_MOST_PER_TOPIC = 12


class SearchQuery(NamedTuple):
    text: str
    language: str | None
    topic: str


def queries(topic: Topic) -> tuple[list[SearchQuery], list[SearchQuery]]:
    """Narrow queries to begin with, and broad ones for when those find too little."""
    groups: dict[str | None, Sequence[str]] = {None: topic.keywords}
    groups.update(topic.keywords_by_language.items())
    if not any(groups.values()):
        groups[None] = sorted(topic.dictionary, key=lambda word: -topic.dictionary[word])[:12] or [topic.name]
    narrow, broad = [], []
    for language, words in groups.items():
        if words:
            texts = [_with_event(text, topic, turn) for turn, text in enumerate(_combinations(words))]
            narrow.append([SearchQuery(text, language, topic.name) for text in texts])
            broad.append([SearchQuery(" ".join([word, *topic.places[:1]]), language, topic.name) for word in words[:4]])
    first = by_turns(narrow)[:_MOST_PER_TOPIC]
    return first, [query for query in by_turns(broad)[:_MOST_PER_TOPIC] if query not in first]


def _combinations(words: Sequence[str]) -> list[str]:
    """The first keyword names the topic, and keeps each of the others to the right sense."""
    lead, *others = words
    spread = others[:: max(1, len(others) // 5)][:5]
    return [" ".join(words[:3]), *(f"{lead} {word}" for word in spread)]


def _with_event(text: str, topic: Topic, turn: int) -> str:
    if topic.places:
        text += f" {topic.places[turn % len(topic.places)]}"
    if topic.since and topic.until and topic.since.year == topic.until.year:
        text += f" {topic.since.year}"
    return text


def by_turns(groups: Sequence[list[SearchQuery]]) -> list[SearchQuery]:
    return list(dict.fromkeys(query for turn in zip_longest(*groups) for query in turn if query))
