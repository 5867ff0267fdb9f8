"""What became of the addresses that gave no page, and of each seed."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from focused.escaping import without_passwords
from focused.store import Address, Fate, Note, State, Store, address_id

_MOST_REDIRECTS = 30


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


def given_seeds(store: Store) -> Iterator[list[Address]]:
    """Each seed that the user gave, followed by the addresses that it redirects to."""
    # The store marks the target of a seed's redirect as a seed too. It comes later, and is left out.
    reached: set[int] = set()
    for seed in store.addresses.seeds():
        if not (seed.id in reached and seed.redirects):
            yield (chain := _redirects(store, seed))
            reached.update(address.id for address in chain[1:])


def seed_rows(store: Store) -> Iterator[list[Any]]:
    """Address, where its redirects end, outcome and the outcome in words."""
    for seed, *targets in given_seeds(store):
        yield [seed.url, targets[-1].url if targets else None, *_outcome(store, [seed, *targets][-1])]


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
