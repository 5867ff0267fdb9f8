"""What clustering takes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

from focused.errors import InputError

_DEFAULT_T = {"refined": 100, "plain": 30}
_NUMBERS: dict[str, tuple[Callable[[float], bool], str]] = {
    "T": (lambda size: size >= 1 and size.is_integer(), "a whole number above 0, or auto"),
    "c": (lambda c: 0 <= c < 1, "a number from 0 up to, but not including, 1"),
    "alpha": (lambda alpha: alpha > 0, "a number above 0"),
    "beta": (lambda beta: 0 < beta < 1, "a number between 0 and 1, or auto"),
}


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
        if (method := str(self.method).strip().lower()) not in _DEFAULT_T:
            raise _wrong("method", self.method, " or ".join(_DEFAULT_T))
        checked: dict[str, object] = {"method": method, "dictionary": _dictionary(self.dictionary)}
        for name, (allowed, wanted) in _NUMBERS.items():
            value = getattr(self, name)
            if name in ("T", "beta") and (value is None or str(value).strip().lower() == "auto"):
                checked[name] = "auto" if name == "T" and value else None
            elif math.isfinite(number := _number(value)) and allowed(number):
                checked[name] = int(number) if name == "T" else number
            else:
                raise _wrong(name, value, wanted)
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


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def _dictionary(value: Any) -> bool | tuple[str, ...]:
    if isinstance(value, str):
        value = {"true": True, "false": False, "1": True, "0": False}.get(value.strip().lower(), value.split(","))
    if value is None or isinstance(value, int):
        return bool(value)
    is_words = isinstance(value, list | tuple | set | frozenset) and all(isinstance(word, str) for word in value)
    if is_words and (words := {word.strip() for word in value} - {""}):
        return tuple(sorted(words))
    raise _wrong("dictionary", value, "true, false or a list of words")
