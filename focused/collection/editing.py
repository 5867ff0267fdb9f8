"""Changing a crawl from outside. Each change is stored, and `engine/steering.py` has running workers follow it."""

import json
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from focused.archive import without_query_secrets
from focused.clustering import ClusterOptions
from focused.collection.exclusions import apply_exclusions
from focused.collection.judging import stored_judge, stored_options, stored_topics
from focused.collection.outputs import write_outputs
from focused.collection.revision import admit_without_pipelines, revise
from focused.errors import InputError
from focused.frontier.frontier import Frontier
from focused.frontier.ledger import Ledger, transact
from focused.frontier.scope import Scope, domain, within
from focused.links import load_strategy
from focused.relevance import Judge
from focused.store import Store, address_id
from focused.topics import Topic, topic_to_dict

logger = logging.getLogger(__name__)

GIVEN_OBJECTS = "focused.api.given"
"""Where a crawl finds the scorers and pipelines that were passed to `focused.crawl` as objects. They aren't stored."""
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


def is_given_object(path: str | None) -> bool:
    return path is not None and path.startswith(f"{GIVEN_OBJECTS}.")


def available_judge(store: Store) -> Judge:
    """The crawl's judge. If its scorer was an object in another program, one that goes by the keywords."""
    options = stored_options(store)
    return stored_judge(store, replace(options, scorer=None) if is_given_object(options.scorer) else options)


def _frontier(store: Store, judge: Judge) -> Frontier:
    """A frontier for editing. It hands out no leases."""
    options = stored_options(store)
    options = replace(options, strategy=None) if is_given_object(options.strategy) else options
    frontier = Frontier(store, "editor", options, load_strategy(options.strategy, judge), Scope(options))
    frontier.learning.restore()
    return frontier


def keep_secrets(store: Store, seeds: list[str]) -> list[str]:
    """Gives the seeds without the keys in their queries. Those are stored apart, for every worker and later runs."""
    public = list(map(without_query_secrets, seeds))
    if secret := {url: seed for url, seed in zip(public, seeds, strict=True) if url != seed}:
        edit_facts(store, lambda: {"secret_seeds": store.fact("secret_seeds", {}) | secret})
    return public


def add_seeds(store: Store, seeds: list[str]) -> int:
    """Gives the number that are new. One that failed before is tried again."""
    frontier = _frontier(store, available_judge(store))
    public = keep_secrets(store, seeds)
    frontier.retry_seeds(list(map(address_id, public)))
    return frontier.add_seeds(public)


def set_blocks(store: Store, block: Collection[str], unblock: Collection[str], remove: bool = False) -> list[str]:
    """Fetch no more from the domains in `block`, and go on with those in `unblock`. Gives all blocked domains.

    With `remove`, the pages of `block` leave the collection and what the judge learns from. Unblocking brings them
    back. The other pages keep their verdicts until `rebuild`.
    """
    if unknown := [site for site in block if remove and not store.browsing.has_site(site)]:
        raise InputError(f"The crawl has no site {unknown[0]} to remove. Check the spelling, or only block it.")

    def lists() -> dict[str, list[str]]:
        blocked = sorted({*store.fact("blocked_sites", []), *block} - {*unblock})
        if inside := next((site for site in unblock if within(domain(site), blocked)), None):
            raise InputError(f"{inside} is part of a blocked domain. Unblock that one. Blocked: {', '.join(blocked)}.")
        removed = {*store.fact("removed_sites", []), *(block if remove else ())} - {*unblock}
        return {"blocked_sites": blocked, "removed_sites": sorted(removed)}

    edit_facts(store, lists)
    # Also when nothing changed, so that the same command finishes one that was cut short.
    if remove or unblock:
        apply_exclusions(store)
        transact(store, order_relearning)
    if unblock:
        _frontier(store, available_judge(store)).reconsider()
    return list(store.fact("blocked_sites"))


def set_metadata(store: Store, given: Mapping[str, str | None]) -> None:
    """Set the collection's `title`, `description` or `operator`. None leaves one as it is, and "" removes it."""
    merged = store.fact("metadata", {}) | {name: str(it).strip() for name, it in given.items() if it is not None}
    store.atomically(lambda: store.set_fact("metadata", {name: value for name, value in merged.items() if value}))


def set_clustering(store: Store, clustering: dict[str, Any]) -> None:
    ClusterOptions.from_mapping(clustering)

    def run() -> None:
        store.set_fact("options", store.fact("options") | {"clustering": clustering})
        store.set_fact("settings", store.fact("settings") | {"FOCUSED_CLUSTERING": clustering})
        # Even with the same options, the clusters are then found afresh.
        store.set_fact("clusters", store.fact("clusters", {}) | {"options": None})

    store.atomically(run)


def judge_again(store: Store, judge: Judge) -> None:
    """Give the stored pages the judge's current verdicts."""
    options = stored_options(store)
    if is_given_object(options.scorer):
        logger.warning("The scorer was an object given to focused.crawl, so the pages keep the verdicts that it gave.")
    # A finished crawl of store format 1 keeps its old judge's verdicts, until the user corrects or resumes it.
    is_of_format_1 = store.fact("project_settings") is None and store.fact("ending") is not None
    is_corrected = store.fact("removed_sites") or store.fact(REPLACED_KEYWORDS) or store.browsing.answers()
    if is_given_object(options.scorer) or (is_of_format_1 and not is_corrected):
        options = replace(options, built_in_scorer=False)
    frontier = _frontier(store, judge)
    # An answer takes effect at once, so `revise` does not see these pages as newly kept.
    frontier.reopen_paths([id_ for id_, keep in store.browsing.answers().items() if keep])
    admit_without_pipelines(store, judge, revise(store, frontier, judge, options))


def rebuild(store: Store, judge: Judge | None = None) -> None:
    """Judge the stored pages again and write the final files."""
    judge = judge or available_judge(store)
    judge_again(store, judge)
    write_outputs(store, judge, stored_options(store))
