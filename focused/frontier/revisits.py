"""Turning a crawl's store to a recrawl, and back."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from focused.frontier.ledger import Ledger
from focused.frontier.ranking import FREE_PRIORITY
from focused.options import Options
from focused.store import Fate, Page, State, Store

_LONGEST_FOR_A_PAGE, _LONGEST_FOR_A_HUB = 144, 12  # In multiples of the shortest interval.


def _interval(page: Page, shortest: float) -> float:
    """Feeds and hubs are where news appears, so they are never left alone for long."""
    longest = shortest * (_LONGEST_FOR_A_PAGE if page.first_kept and not page.seed else _LONGEST_FOR_A_HUB)
    return min(max(page.revisit_after, shortest), longest)


def plan_revisit(page: Page, changed: bool, shortest: float | None) -> None:
    """Under watch, come back twice as soon after a change, and half as soon after none."""
    if shortest:
        page.revisit_after = _interval(page, shortest) * (0.5 if changed else 2.0)


def _due(page: Page, shortest: float) -> float:
    return page.visited + _interval(page, shortest)


def next_due(store: Store, shortest: float) -> float | None:
    return min((_due(page, shortest) for batch in store.pages.worth_revisiting() for page in batch), default=None)


def begin_recrawl(ledger: Ledger, options: Options) -> None:
    store = ledger.store
    if store.fact("recrawling") and store.fact("recrawl_unfinished"):
        return
    store.set_fact("recrawl_unfinished", True)
    store.addresses.cancel_revisits()
    if not store.fact("recrawling"):
        store.set_fact("followed", priority_followed(store, store.browsing.latest_yield(ledger.counters.spent)))
        store.addresses.park()
        store.set_fact("recrawling", True)
    ledger.counters.start_recrawl()
    shortest = options.watch_seconds if options.due_only else None
    for batch in store.pages.worth_revisiting():
        due = [page for page in batch if not shortest or _due(page, shortest) <= ledger.now]
        for address in ledger.addresses.get_many(page.id for page in due).values():
            address.state, address.priority, address.note = State.WAITING, FREE_PRIORITY, None
            address.revisit, address.probe, address.attempts, address.redirects = True, False, 0, 0
            ledger.save(address)
        ledger.counters.recrawl_due += sum(page.fate == Fate.KEPT for page in due)
        # A page that fails or is forbidden has had its turn too, or a watch would ask for it without pause.
        store.pages.save(*(replace(page, visited=ledger.now) for page in due))
        ledger.addresses.write(forget=True)


def priority_followed(store: Store, latest: Sequence[tuple[bool, float]]) -> float:
    """The mean priority at which the latest pages were first fetched, or 0 if that is lost. The forecast needs it.

    A revisit replaces its page's priority, so a recrawl first notes the mean. Earlier releases did not.
    """
    known = [min(1.0, priority) for _, priority in latest if priority < FREE_PRIORITY]
    if noted := store.fact("followed"):
        known += [noted] * (len(latest) - len(known))
    return fmean(known or [0.0])


def end_recrawl(ledger: Ledger) -> None:
    if ledger.store.fact("recrawling"):
        ledger.store.addresses.cancel_revisits()
        ledger.store.addresses.unpark()
        ledger.store.set_fact("recrawling", False)
