"""Orders to a crawl from outside. They are stored, and `engine/steering.py` has running workers follow them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from focused.collection.judging import stored_judge, stored_options, stored_topics
from focused.errors import InputError
from focused.frontier.ledger import Ledger, transact
from focused.store import Store
from focused.topics import Topic, topic_to_dict

STOPS = "stops"
RELEARNINGS = "relearnings"
REPLACED_KEYWORDS = "replaced_keywords"
_REPLACED_BUDGETS = "replaced_budgets"
_OBJECT = "<an object>"


def edit_facts(store: Store, new_facts: Callable[[], Mapping[str, Any]]) -> None:
    """Store what `new_facts` gives within the transaction, and have running workers read the facts again."""

    def run(ledger: Ledger) -> None:
        for name, value in new_facts().items():
            store.set_fact(name, value)
        ledger.counters.edits += 1

    transact(store, run)


def stop(store: Store) -> None:
    """Have the workers that run now finish their requests and close. Later runs are not affected."""
    edit_facts(store, lambda: {STOPS: store.fact(STOPS, 0) + 1})


def order_relearning(ledger: Ledger) -> None:
    """Have running workers fit their judges afresh. That is the only way for them to forget an answer."""
    ledger.store.set_fact(RELEARNINGS, ledger.store.fact(RELEARNINGS, 0) + 1)
    ledger.counters.edits += 1


def set_budget(store: Store, pages: int) -> int:
    """Gives the budget before. The new one is no lower than what is spent."""
    before: int = store.fact("budget", 0)
    replaced = sorted({*store.fact(_REPLACED_BUDGETS, []), before})
    edit_facts(store, lambda: {_REPLACED_BUDGETS: replaced, "budget": max(pages, store.counters().spent)})
    return before


def with_edited_budget(store: Store, pages: int) -> int:
    """The command that started a crawl also resumes it, so a budget that the console replaced doesn't come back."""
    return max(pages, int(store.fact("budget"))) if pages in store.fact(_REPLACED_BUDGETS, []) else pages


def remember_feeds(store: Store, feeds: Mapping[Any, Mapping[str, Any]]) -> None:
    """Note a run's FEEDS, for the console to go on with. One that is no file, or needs objects, is only named."""
    noted = {}
    for name, options in feeds.items():
        uri = urlsplit(str(name))
        is_file = uri.scheme == "file" or len(uri.scheme) < 2
        text = json.dumps(dict(options), default=lambda _: _OBJECT)
        if is_file and json.dumps(_OBJECT) not in text:
            noted[str(Path(unquote(uri.path) if uri.scheme == "file" else name).absolute())] = json.loads(text)
        elif uri.scheme != "stdout":
            noted[f"{uri.scheme or 'file'}:{uri.path}"] = None
    store.atomically(lambda: store.set_fact("feeds", noted))


def set_keywords(store: Store, name: str, keywords: Sequence[str]) -> tuple[str, ...]:
    """Replace the keywords of the topic `name`, and give the old ones. The stored pages are yet to be judged again."""
    old = next((topic for topic in stored_topics(store) if topic.name == name), None)
    if old is None:
        raise InputError(f"The crawl has no topic {name!r}.")
    if not keywords and old.keywords:
        raise InputError("Give at least one keyword.")
    topics = [replace(old, keywords=tuple(keywords)) if it.name == name else it for it in stored_topics(store)]
    # Keywords that no judge can be made of must not reach the workers.
    stored_judge(store, replace(stored_options(store), topics=topics))
    stored, was = list(map(topic_to_dict, topics)), [name, list(old.keywords)]
    edit_facts(store, lambda: {"topics": stored, REPLACED_KEYWORDS: [*store.fact(REPLACED_KEYWORDS, []), was]})
    return old.keywords


def with_edited_keywords(store: Store, topics: list[Topic]) -> list[Topic]:
    """The command that started a crawl also resumes it, so keywords that `set_keywords` replaced don't come back."""
    replaced = store.fact(REPLACED_KEYWORDS, [])
    current = {topic.name: topic.keywords for topic in stored_topics(store)}
    return [
        replace(it, keywords=current.get(it.name, it.keywords)) if [it.name, list(it.keywords)] in replaced else it
        for it in topics
    ]
