"""Changing a crawl from outside, whether or not it runs."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from focused.archive import without_query_secrets
from focused.clustering import ClusterOptions
from focused.collection.controls import REPLACED_KEYWORDS, edit_facts, order_relearning
from focused.collection.exclusions import apply_exclusions
from focused.collection.judging import stored_judge, stored_options
from focused.collection.outputs import write_outputs
from focused.collection.revision import admit_without_pipelines, revise
from focused.errors import InputError
from focused.frontier.frontier import Frontier
from focused.frontier.ledger import transact
from focused.frontier.scope import Scope, domain, within
from focused.links import load_strategy
from focused.relevance import Judge
from focused.store import Store, address_id

logger = logging.getLogger(__name__)

GIVEN_OBJECTS = "focused.api.given"
"""Where a crawl finds the scorers and pipelines that were passed to `focused.crawl` as objects. They aren't stored."""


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
    # Today's judge would change what format 1 closed, which only a new run or a correction asks for.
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
    judge_again(store, judge := judge or available_judge(store))
    write_outputs(store, judge, stored_options(store))
