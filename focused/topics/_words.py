"""Lists of words."""

import re
import unicodedata
from collections.abc import Iterable

from focused.errors import InputError

_ITEM = re.compile(r"""\s*(?:["“„]([^"“”]*)["“”]\s*(?=[,;，、\n]|$)|([^,;，、\n]+))""")


def word_list(value: object, where: str) -> tuple[str, ...]:
    """The words and phrases of a list, or of a comma-separated string where quotes protect a comma."""
    if isinstance(value, str):
        text = value.strip()
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        value = [quoted or re.sub(r"^'(.+)'\s*$", r"\1", bare) for quoted, bare in _ITEM.findall(text)]
    if not isinstance(value, list | tuple) or not all(
        type(item) in (int, float) or isinstance(item, str) for item in value
    ):
        raise InputError(f'{where} must be a list of words, like ["opera", "string quartet"].')
    return distinct(map(str, value))


def required_terms(terms: Iterable[str]) -> tuple[str, ...]:
    """Each with only a bar between its alternatives."""
    found = [distinct(term.split("|")) for term in terms]
    if not all(words and all(any(map(str.isalnum, word)) for word in words) for words in found):
        raise InputError("required has an entry without a word. Give terms, like 'Lisbon|Porto, trumpet'.")
    return tuple(map("|".join, found))


def distinct(words: Iterable[str]) -> tuple[str, ...]:
    tidy = (" ".join(unicodedata.normalize("NFC", word).split()) for word in words)
    return tuple(dict.fromkeys(word for word in tidy if word))
