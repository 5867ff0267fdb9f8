"""The latest corrections, kept in the store so that they can be undone after a restart too.

Whatever writes here runs inside a transaction.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from focused.store import Store

_FACT = "corrections"
_KEPT = 100


@dataclass
class HistoryEntry:
    number: int
    time: float
    what: str
    undoable: bool
    pending: bool
    """The other pages have yet to be judged again."""
    entered: int = 0
    left: int = 0
    """How many other pages entered and left the collection when they were."""


def read(store: Store) -> list[HistoryEntry]:
    """The oldest first."""
    return [HistoryEntry(**fields) for fields in store.fact(_FACT, [])]


def _write(store: Store, corrections: list[HistoryEntry]) -> None:
    store.set_fact(_FACT, [asdict(correction) for correction in corrections[-_KEPT:]])


def _slot(part: str, number: int) -> str:
    """Where a correction's long parts are. A new correction takes the place of one that is no longer kept."""
    return f"correction {part} {number % _KEPT}"


def add(store: Store, what: str, undo: list[Any] | None, pending: bool = True) -> None:
    """`undo` is what `last_undoable` will give back."""
    corrections = read(store)
    number = corrections[-1].number + 1 if corrections else 1
    store.set_fact(_slot("undo", number), undo)
    store.set_fact(_slot("moved", number), [])
    _write(store, [*corrections, HistoryEntry(number, store.now(), what, undo is not None, pending)])


def last_undoable(store: Store) -> tuple[HistoryEntry, list[Any]] | None:
    last = next((correction for correction in reversed(read(store)) if correction.undoable), None)
    return (last, store.fact(_slot("undo", last.number))) if last else None


def mark_undone(store: Store, undone: HistoryEntry, pending: bool) -> None:
    corrections = read(store)
    for correction in corrections:
        correction.undoable &= correction.number != undone.number
    _write(store, corrections)
    add(store, f"Undid: {undone.what}", None, pending)


def settle(store: Store, up_to: int, entered: Collection[int], left: Collection[int]) -> None:
    """The pages were judged again with the corrections `up_to` that number, and the last gets the effect of all."""
    corrections = read(store)
    for correction in corrections:
        correction.pending &= correction.number > up_to
        if correction.number == up_to:
            correction.entered, correction.left = len(entered), len(left)
            store.set_fact(_slot("moved", up_to), [*entered, *left])
    _write(store, corrections)


def moved_by(store: Store, number: str) -> set[int]:
    found = next((correction for correction in read(store) if str(correction.number) == number), None)
    return set(store.fact(_slot("moved", found.number), [])) if found else set()
