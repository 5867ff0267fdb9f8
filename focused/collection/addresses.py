"""What became of the addresses that gave no page, and of each seed."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from focused.escaping import without_passwords
from focused.store import Address, Fate, Note, State, Store, address_id

_MOST_REDIRECTS = 30


class Reasons(NamedTuple):
    """Each reason once with its count, the commonest first."""

    failed: list[tuple[str, int]]
    skipped: list[tuple[str, int]]


def count_reasons(store: Store) -> Reasons:
    failed, skipped = Counter[str](), Counter[str]()
    for state, note, count in store.addresses.count_by_note():
        if note != Note.REDIRECT:
            (skipped if state == State.SHELVED else failed)[note] += count
    return Reasons(failed.most_common(), skipped.most_common())


def seed_rows(store: Store) -> Iterator[list[Any]]:
    """Address, where its redirects end, outcome and the outcome in words, for each seed that the user gave."""
    # The store marks the target of a seed's redirect as a seed too. It comes later, and is left out.
    reached: set[int] = set()
    for seed in store.addresses.seeds():
        if seed.id in reached and seed.redirects:
            continue
        chain = _redirects(store, seed)
        reached.update(address.id for address in chain[1:])
        last = chain[-1]
        yield [seed.url, None if last is seed else last.url, *_outcome(store, last)]


def _redirects(store: Store, seed: Address) -> list[Address]:
    chain = [seed]
    while chain[-1].redirects_to and len(chain) <= _MOST_REDIRECTS:
        following = store.addresses.get(address_id(chain[-1].redirects_to))
        if following is None or any(following.id == earlier.id for earlier in chain):
            break
        chain.append(following)
    return chain


def _outcome(store: Store, address: Address) -> tuple[str, str]:
    words = without_passwords(store.fate_of(address))
    if page := store.pages.get(address.id):
        return {Fate.KEPT: "kept", Fate.INDEX: "read", Fate.GONE: "failed"}.get(page.fate, "dropped"), words
    return "failed" if address.note or store.obstacle(address) else "waiting", words
