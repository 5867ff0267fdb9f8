"""A topic's fields from what users type, in a file or as arguments. Each message begins with `where`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

from dateutil import parser

from focused.documents import language_code
from focused.errors import InputError, missing_extra
from focused.topics._files import beside, exists, no_such_file
from focused.topics._seeds import load_seeds

_ITEM = re.compile(r"""\s*(?:["“„]([^"“”]*)["“”]\s*(?=[,;，、\n]|$)|([^,;，、\n]+))""")


def topic_fields(values: Mapping[str, Any], where: Callable[[str], str] = str, folder: Path = Path()) -> dict[str, Any]:
    """`where` names a key's place, and files are looked for in `folder`."""
    fields: dict[str, Any] = {}
    for key, value in values.items():
        match key:
            case "name" | "description" | "about":
                if not isinstance(value, str | int):
                    raise InputError(f"{where(key)} must be text in quotes.")
                fields[key] = unicodedata.normalize("NFC", str(value)).strip()
            case "unwanted" | "places":
                fields[key] = word_list(value, where(key))
            case "required":
                fields[key] = tuple(_alternatives(term, where(key)) for term in word_list(value, where(key)))
            case "since" | "until" if value != "":
                fields[key] = parse_date(value, where(key), last=key == "until")
            case "seeds" | "like":
                fields[key], credentials = load_seeds(value, folder, where(key))
                fields["credentials"] = fields.get("credentials", {}) | credentials
            case "examples" | "counterexamples":
                fields[key] = _paths(value, folder, where(key))
            case "dictionary":
                fields[key] = _weights(value, where)
    if keywords := _keywords(values, where, folder):
        fields |= {"keywords": keywords.pop(None, ()), "keywords_by_language": keywords}
    return fields


def _keywords(values: Mapping[str, Any], where: Callable[[str], str], folder: Path) -> dict[str | None, Any]:
    """By language, from `keywords` and `vocabulary`."""
    given, found = values.get("keywords", ()), dict[str | None, list[str]]()
    for tag, words in given.items() if isinstance(given, dict) else [("keywords", given)]:
        is_shared = tag.casefold() in ("keywords", "all", "any", "*")
        if not is_shared and not language_code(tag):
            raise InputError(f"{where(tag)} is not a language code. Use one like en, de, el or ja, or 'all'.")
        found.setdefault(None if is_shared else language_code(tag), []).extend(word_list(words, where(tag)))
    if "concepts" in values and "vocabulary" not in values:
        raise InputError(f'{where("concepts")} needs a SKOS file. Add vocabulary = "FILE".')
    for path in _paths(values.get("vocabulary", []), folder, where("vocabulary")):
        try:
            from focused.topics._skos import vocabulary_terms
        except ImportError:
            raise missing_extra(f"{path}: a SKOS vocabulary", "skos") from None
        for language, term in vocabulary_terms(path, word_list(values.get("concepts", ()), where("concepts"))):
            found.setdefault(language, []).append(term)
    if any(found.values()) and not any(map(str.isalnum, "".join(word for it in found.values() for word in it))):
        raise InputError(f"{where('keywords')} holds no word. Give words and phrases, like 'opera, string quartet'.")
    return {language: _distinct(words) for language, words in found.items() if words}


def _alternatives(term: str, where: str) -> str:
    if not (words := _distinct(term.split("|"))) or not all(any(map(str.isalnum, word)) for word in words):
        raise InputError(f"{where} has an entry without a word. Give terms, like 'Lisbon|Porto, trumpet'.")
    return "|".join(words)


def _paths(value: object, folder: Path, where: str) -> tuple[Path, ...]:
    if isinstance(value, str):
        value = [value] if exists(beside(folder, value)) else value.split(",")
    if not isinstance(value, list) or not all(isinstance(name, str) and "://" not in name for name in value):
        raise InputError(f"{where} must be on this machine. Give the name of a file or folder, or a list of them.")
    paths = tuple(beside(folder, name.strip()) for name in value if name.strip())
    if missing := [path for path in paths if not exists(path)]:
        raise InputError(f"{where}: {no_such_file(missing[0])}")
    return paths


def _weights(value: object, where: Callable[[str], str]) -> dict[str, float]:
    weights = value if isinstance(value, dict) else dict.fromkeys(word_list(value, where("dictionary")), 1)
    if wrong := [word for word in weights if not re.fullmatch(r"[0-9]+(\.[0-9]+)?(e-[0-9]+)?", str(weights[word]))]:
        raise InputError(f'{where(wrong[0])} needs a weight of 0 or more, like "string quartet" = 0.5.')
    return {word: float(weight) for word, weight in weights.items()}


def word_list(value: object, where: str) -> tuple[str, ...]:
    """The words and phrases of a list, or of a comma-separated string where quotes protect a comma."""
    if isinstance(value, str):
        text = "\n".join(value.replace("\ufeff", "").strip().splitlines())  # It may be a file's text.
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        value = [quoted or re.sub(r"^'(.+)'\s*$", r"\1", bare) for quoted, bare in _ITEM.findall(text)]
    if not isinstance(value, list | tuple) or not all(type(it) in (int, float) or isinstance(it, str) for it in value):
        raise InputError(f'{where} must be a list of words, like ["opera", "string quartet"].')
    if re.search(r"[“”] *, *[“”„]", "\n".join(map(str, value))):
        raise InputError(f'{where} mixes curly and straight quotes. Use straight ones (") only.')
    return _distinct(map(str, value))


def _distinct(words: Iterable[str]) -> tuple[str, ...]:
    tidy = (" ".join(unicodedata.normalize("NFC", word).split()) for word in words)
    return tuple(dict.fromkeys(word for word in tidy if word))


def parse_date(value: object, where: str, last: bool = False) -> date:
    """A year or a month stands for its first day, or with `last` for its last."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    # No time of day, and one kind of separator: dateutil would read "2015.04" as a decimal number.
    text = re.sub(r"[\W_]+", "-", re.sub(r"[Tt ]\d\d?:.*", "", str(value))).strip("-")
    default = datetime(1, 12, 31) if last else datetime(1, 1, 1)
    readings: set[date] = set()
    for day_first in {False, not text[:4].isdigit()}:
        with suppress(ValueError, OverflowError):
            day = parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            if f"{day.year:04}" in text:  # dateutil would guess the century of "25/04/15"
                readings.add(day)
    if len(readings) > 1:
        first, second = sorted(readings)
        raise InputError(f"{where}: {value} could be {first} or {second}. Write the one that you mean in that form.")
    if not readings:
        raise InputError(f"{where}: {str(value)!r} is not a date. Write year, month and day, like 2015-04-25.")
    return readings.pop()


def check_window(since: date | None, until: date | None, where: str) -> None:
    if since and until and since > until:
        raise InputError(f"{where}: since ({since}) is after until ({until}). Swap them.")
