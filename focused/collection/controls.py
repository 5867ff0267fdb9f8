"""Orders to a crawl from outside. They are stored, and `engine/steering.py` has running workers follow them."""

from collections.abc import Sequence
from dataclasses import replace

from focused.collection.judging import stored_judge, stored_options, stored_topics
from focused.errors import InputError
from focused.frontier.ledger import Ledger, transact
from focused.store import Store
from focused.topics import Topic, topic_to_dict

STOPS = "stops"
RELEARNINGS = "relearnings"
REPLACED_KEYWORDS = "replaced_keywords"


def _count_order(ledger: Ledger, name: str) -> None:
    ledger.store.set_fact(name, ledger.store.fact(name, 0) + 1)
    ledger.counters.edits += 1


def stop(store: Store) -> None:
    """Have the workers that run now finish their requests and close. Later runs are not affected."""
    transact(store, lambda ledger: _count_order(ledger, STOPS))


def order_relearning(ledger: Ledger) -> None:
    """Have running workers fit their judges afresh. That is the only way for them to forget an answer."""
    _count_order(ledger, RELEARNINGS)


def extend_budget(store: Store, more: int) -> int:
    """Gives the new budget."""

    def run(ledger: Ledger) -> int:
        budget: int = max(store.fact("budget", 0), ledger.counters.spent) + more
        store.set_fact("budget", budget)
        ledger.counters.edits += 1
        return budget

    return transact(store, run)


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

    def run(ledger: Ledger) -> None:
        store.set_fact("topics", [topic_to_dict(topic) for topic in topics])
        store.set_fact(REPLACED_KEYWORDS, [*store.fact(REPLACED_KEYWORDS, []), [name, list(old.keywords)]])
        ledger.counters.edits += 1

    transact(store, run)
    return old.keywords


def with_edited_keywords(store: Store, topics: list[Topic]) -> list[Topic]:
    """The command that started a crawl also resumes it, so keywords that `set_keywords` replaced don't come back."""
    replaced = store.fact(REPLACED_KEYWORDS, [])
    current = {topic.name: topic.keywords for topic in stored_topics(store)}
    return [
        replace(topic, keywords=current[topic.name])
        if topic.name in current and [topic.name, list(topic.keywords)] in replaced
        else topic
        for topic in topics
    ]
