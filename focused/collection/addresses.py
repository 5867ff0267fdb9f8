"""What became of the addresses that gave no page, and of each seed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from focused.collection.records import batched
from focused.escaping import without_passwords
from focused.store import Address, Fate, Note, Page, State, Store, address_id

_LONGEST_CHAIN = 30
_OUTCOMES = {Fate.KEPT: "kept", Fate.INDEX: "read", Fate.GONE: "failed"}


def count_reasons(store: Store) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """Why addresses failed, and why they were skipped: each reason with its count, the commonest first."""
    failed, skipped = Counter[str](), Counter[str]()
    for state, note, count in store.addresses.count_by_note():
        if note != Note.REDIRECT:
            (skipped if state == State.SHELVED else failed)[note] += count
    return failed.most_common(), skipped.most_common()


def address_rows(store: Store, kind: str, reason: str, start: int, count: int) -> list[list[Any]]:
    """Address, priority, cause and linking page of those that are `waiting`, are `held` up, `failed` or were `skipped`.

    Without a `reason`, all of that kind are listed.
    """
    if kind in ("failed", "skipped"):
        rows = store.browsing.noted(kind == "skipped", reason, start, count)
    else:
        rows = store.browsing.held_up(reason, start, count) if kind == "held" else store.browsing.queue(start, count)
    return [[it.url, float(f"{it.priority:.3g}"), it.cause and without_passwords(it.cause), it.referrer] for it in rows]


def redirect_chains(store: Store, addresses: Iterable[Address]) -> list[list[Address]]:
    """Each address, followed by the known ones that it redirects to."""
    growing = chains = [[address] for address in addresses]
    while steps := [(it, address_id(to)) for it in growing if (to := it[-1].redirects_to) and len(it) < _LONGEST_CHAIN]:
        targets, growing = store.addresses.get_many({id_ for _, id_ in steps}), []
        for chain, id_ in steps:
            if id_ in targets and all(id_ != earlier.id for earlier in chain):
                chain.append(targets[id_])
                growing.append(chain)
    return chains


def destinations(store: Store, ids: Iterable[int]) -> dict[int, Address]:
    """For each known address, the one at which its redirects end."""
    return {chain[0].id: chain[-1] for chain in redirect_chains(store, store.addresses.get_many(ids).values())}


def given_seeds(store: Store) -> Iterator[list[Address]]:
    """Each seed that the user gave, followed by the addresses that it redirects to."""
    # The store marks the target of a seed's redirect as a seed too. It comes later, and is left out.
    reached: set[int] = set()
    for seeds in batched(store.addresses.seeds()):
        for chain in redirect_chains(store, seeds):
            if not (chain[0].id in reached and chain[0].redirects):
                yield chain
                reached.update(address.id for address in chain[1:])


def seed_rows(store: Store) -> Iterator[list[Any]]:
    """Address, where its redirects end, outcome and the outcome in words."""
    for chains in batched(given_seeds(store)):
        pages = store.pages.get_many(chain[-1].id for chain in chains)
        for seed, last in ((chain[0], chain[-1]) for chain in chains):
            if page := pages.get(last.id):
                outcome, words = _OUTCOMES.get(page.fate, "dropped"), fate_in_words(page)
            else:
                failure = f"redirects to {last.target}" if last.redirects_to else last.note or store.obstacle(last)
                outcome, words = "failed" if failure else "waiting", failure or "waiting"
            yield [seed.url, None if last is seed else last.url, outcome, without_passwords(words)]


def fate_in_words(page: Page) -> str:
    return Fate.WORDING[page.fate] + (f" ({page.reason})" if page.reason else "")
