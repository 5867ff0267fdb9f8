"""Arguments as a notebook has them, in the forms that the crawl reads."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from numbers import Real
from typing import Any

from focused.errors import InputError
from focused.options import ARGUMENTS


def plain(name: str, value: Any) -> Any:
    """A number becomes the text that a command would give. A generator, a set or a column becomes a list."""
    if value is None or isinstance(value, str | date | Mapping):
        return value
    if isinstance(value, Real) and name in ARGUMENTS and ARGUMENTS[name].metavar in ("N", "DATE", None):
        return str(value).removesuffix(".0")
    if isinstance(value, Real | bytes):
        raise InputError(f"{name}={value!r:.80} is not valid. Give it as text.")
    if isinstance(value, os.PathLike) or not isinstance(value, Iterable):
        return value
    if getattr(value, "ndim", 1) != 1:
        # Iterating a DataFrame would give the names of its columns.
        raise InputError(f"`{name}` takes one column, and not a whole table. Pick it as in table['url'].")
    cells = value.dropna() if hasattr(value, "dropna") else value
    found = [str(cell) if isinstance(cell, Real) else cell for cell in cells if cell is not None]
    return sorted(found, key=str) if isinstance(value, set | frozenset) else found
