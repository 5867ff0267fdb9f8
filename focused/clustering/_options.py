"""What clustering takes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, NamedTuple, Self

from focused.errors import InputError

LEFTOVERS = "other pages"
"""The label of the pages that resemble no other."""
METHODS = ("refined", "plain")
_DEFAULT_T = {"refined": 100, "plain": 30}


class ClusterPage(NamedTuple):
    url: str
    title: str = ""
    text: str = ""
    topic: str = ""
    language: str = "und"
    counts: Mapping[str, float] | None = None
    """The terms of title and text, if they have been counted already."""


@dataclass(frozen=True)
class ClusterOptions:
    """Values may be given as text, as they come from a command line. Wrong ones raise `InputError`."""

    method: str = "refined"
    T: int | Literal["auto"] | None = None
    """Terms per page. None: 100, or 30 for the plain method."""
    c: float = 0.5
    """The weight of a term that both pages hold."""
    alpha: float = 0.5
    beta: float | None = None
    """None: the one with the best validity."""
    dictionary: bool | tuple[str, ...] = False
    """Restricts vectors to these words, or, if True, to a dictionary grown from each topic's pages."""

    def __post_init__(self) -> None:
        method = str(self.method).strip().lower()
        if method not in METHODS:
            raise _wrong("method", self.method, " or ".join(METHODS))
        checked = {
            "method": method,
            "T": _vector_size(self.T),
            "c": _number("c", self.c, lambda c: 0 <= c < 1, "a number from 0 up to, but not including, 1"),
            "alpha": _number("alpha", self.alpha, lambda alpha: alpha > 0, "a number above 0"),
            "beta": None
            if self.beta is None or _is_auto(self.beta)
            else _number("beta", self.beta, lambda beta: 0 < beta < 1, "a number between 0 and 1, or auto"),
            "dictionary": _dictionary(self.dictionary),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Names are matched in any letter case, and None stands for the default."""
        names = {field.name.lower(): field.name for field in fields(cls)}
        for name in values:
            if str(name).lower() not in names:
                raise InputError(f"There is no clustering option {name!r}. Choose from: {', '.join(names.values())}.")
        return cls(**{names[name.lower()]: value for name, value in values.items() if value is not None})

    def in_force(self) -> dict[str, Any]:
        """As clusters.json has them."""
        dictionary = list(self.dictionary) if isinstance(self.dictionary, tuple) else self.dictionary
        return asdict(self) | {"T": self.terms_per_page, "dictionary": dictionary}

    @property
    def terms_per_page(self) -> int | Literal["auto"]:
        return self.T or _DEFAULT_T[self.method]


def _wrong(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"The clustering option {name} is {value!r}. Give {wanted}.")


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() == "auto"


def _number(name: str, value: Any, allowed: Callable[[float], bool], wanted: str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or not allowed(number):
        raise _wrong(name, value, wanted)
    return number


def _vector_size(value: object) -> int | str | None:
    if value is None:
        return None
    if _is_auto(value):
        return "auto"
    return int(_number("T", value, lambda size: size >= 1 and size.is_integer(), "a whole number above 0, or auto"))


def _dictionary(value: Any) -> bool | tuple[str, ...]:
    if isinstance(value, str):
        value = {"true": True, "false": False, "1": True, "0": False}.get(value.strip().lower(), value.split(","))
    if value is None or isinstance(value, int):
        return bool(value)
    if isinstance(value, list | tuple | set | frozenset) and all(isinstance(word, str) for word in value):
        words = tuple(sorted({word.strip() for word in value} - {""}))
        if words:
            return words
    raise _wrong("dictionary", value, "true, false or a list of words")
