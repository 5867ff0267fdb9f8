"""The latest corrections, kept in the store so that they can be undone after a restart too.

Whatever writes here runs inside a transaction.
"""

from collections.abc import Collection
from typing import Any, TypedDict

from focused.errors import InputError
from focused.store import Store

FILES_BEHIND = "files_behind"
_FACT = "corrections"
_KEPT = 100


class Correction(TypedDict):
    number: int
    time: float
    what: str
    undoable: bool
    pending: bool
    """The other pages have yet to be judged again."""
    entered: int
    left: int
    """How many other pages entered and left the collection when they were."""


def read(store: Store) -> list[Correction]:
    """The oldest first."""
    return list(store.fact(_FACT, []))


def _slot(part: str, number: int) -> str:
    """Where a correction's long parts are. A new correction takes the place of one that is no longer kept."""
    return f"correction {part} {number % _KEPT}"


def add(store: Store, what: str, undo: list[Any] | None, pending: bool = True, undoes: int | None = None) -> None:
    earlier = [it | {"undoable": False} if it["number"] == undoes else it for it in read(store)]
    number = earlier[-1]["number"] + 1 if earlier else 1
    store.set_fact(_slot("undo", number), undo)
    store.set_fact(_slot("moved", number), [])
    new = {"number": number, "time": store.now(), "what": what, "undoable": bool(undo), "pending": pending}
    store.set_fact(_FACT, [*earlier, new | {"entered": 0, "left": 0}][-_KEPT:])


def how_to_undo(store: Store, number: int) -> tuple[str, list[Any]]:
    """That correction's `what` and `undo`. It must be the latest that stands."""
    last = next((it for it in reversed(read(store)) if it["undoable"]), None)
    if last is None or last["number"] < number:
        raise InputError("There is nothing to undo: that correction no longer stands.")
    if last["number"] > number:
        raise InputError(f"Undo the later correction first: {last['what']}")
    return last["what"], store.fact(_slot("undo", number))


def settle(store: Store, up_to: int, entered: Collection[int], left: Collection[int]) -> None:
    """The pages were judged again with the corrections `up_to` that number, and the last gets the effect of all."""
    for correction in (corrections := read(store)):
        correction["pending"] &= correction["number"] > up_to
        if correction["number"] == up_to:
            correction |= {"entered": len(entered), "left": len(left)}
            store.set_fact(_slot("moved", up_to), [*entered, *left])
    store.set_fact(_FACT, corrections)
    store.set_fact(FILES_BEHIND, True)


def moved_by(store: Store, number: str) -> set[int]:
    is_kept = any(str(it["number"]) == number for it in read(store))
    return set(store.fact(_slot("moved", int(number)), [])) if is_kept else set()
