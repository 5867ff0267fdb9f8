"""Topics from files and arguments. A slip with one meaning is forgiven, and others get their line and their fix."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import resources
from importlib.resources.abc import Traversable
from itertools import chain
from pathlib import Path
from typing import Any

import tomli_w

from focused.errors import InputError
from focused.topics._addresses import shown
from focused.topics._files import StrPath, exists, expand, no_such_file, read_text, write_text
from focused.topics._topic import Topic
from focused.topics._values import check_window, topic_fields

_FORMAT = 1
_KEYS = (
    "format", "name", "description", "keywords", "unwanted", "seeds", "places", "since", "until",
    "examples", "counterexamples", "dictionary", "vocabulary", "concepts", "about", "like", "required",
)  # fmt: skip
_USUAL_MISTAKES = {
    "version": "format", "title": "name", "topic": "name", "terms": "keywords", "words": "keywords",
    "urls": "seeds", "starturls": "seeds", "exclude": "unwanted", "skos": "vocabulary", "from": "since",
    "start": "since", "to": "until", "end": "until", "positive": "examples", "negative": "counterexamples",
}  # fmt: skip
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "\u00a0": " "})
_PATH_VALUE = re.compile(r"(?im)^[ \t]*(seeds|(counter)?examples|vocabulary)[ \t]*=\s*(\[[^\]]*\]|.*)")


def bundled_topics() -> list[str]:
    """The names of the ready topics, sorted. `load_topic` takes each of them.

    >>> "music" in bundled_topics()
    True
    """
    return sorted(entry.name.removesuffix(".toml") for entry in _bundled().iterdir() if entry.name.endswith(".toml"))


def bundled_name(name: str) -> str:
    """`name` in the spelling of the bundled files: "Art history" gives "art-history"."""
    return re.sub(r"[\s_-]+", "-", name.strip().casefold().replace("&", " and "))


def _bundled() -> Traversable:
    try:
        return resources.files("focused._bundled")
    except ModuleNotFoundError:  # a checkout that was never installed
        return Path(__file__).resolve().parents[2] / "seeds"


def load_topic(name_or_path: StrPath) -> Topic:
    """Read a topic. Raises `InputError`, with the line and the fix, if the file has a mistake.

    >>> load_topic("Art history").name
    'art-history'

    Args:
        name_or_path: A TOML file, with or without its ".toml", or one of the names of `bundled_topics`.
    """
    return _load_without(name_or_path, ())


def _load_without(name_or_path: StrPath, replaced: Collection[str]) -> Topic:
    """Like `load_topic`, but ignores the keys in `replaced`, for which the caller has other values."""
    given = os.fspath(name_or_path)
    path, name = expand(given), bundled_name(given)
    # A folder doesn't count: a crawl of "music" is often kept in ./music.
    if not exists(path) or path.is_dir():
        if name in bundled_topics():
            return _topic((_bundled() / f"{name}.toml").read_text(encoding="utf-8"), Path(f"{name}.toml"), replaced)
        if not exists(path := Path(f"{path}.toml")):
            raise InputError(_unknown(given))
    return _topic(read_text(path), path, replaced)


def write_topic(topic: Topic, path: StrPath) -> None:
    """Write a file that `load_topic` reads back. Credentials are left out."""
    folder = expand(path).absolute().parent
    shared = {"all": topic.keywords} if topic.keywords else {}
    values = {key: getattr(topic, key, None) for key in _KEYS} | {
        "format": _FORMAT,
        "keywords": {**shared, **topic.keywords_by_language} if topic.keywords_by_language else topic.keywords,
        "seeds": [seed for seed in topic.seeds if seed not in topic.like],
        "dictionary": {word: float(weight) for word, weight in topic.dictionary.items()},
    }
    for key in ("examples", "counterexamples"):
        paths = map(Path.absolute, getattr(topic, key))
        values[key] = [(it.relative_to(folder) if it.is_relative_to(folder) else it).as_posix() for it in paths]
    write_text(path, tomli_w.dumps({key: value for key, value in values.items() if value}))


def _unknown(name: str) -> str:
    if "://" in name:
        return f"The topic {shown(name)} is an address. Give addresses as seeds, and a name or a file as the topic."
    if re.search(r"[/\\.]", name):
        return no_such_file(expand(name))
    names, wanted = bundled_topics(), bundled_name(name)
    near = dict.fromkeys([*difflib.get_close_matches(wanted, names), *(known for known in names if wanted in known)])
    choice = f"Did you mean {' or '.join(near)}?" if near else f"The ready topics are {', '.join(names)}."
    return f"There is no topic {name!r}. {choice} For one of your own, give a TOML file, or keywords and seeds."


def _topic(text: str, path: Path, replaced: Collection[str]) -> Topic:
    where, values = partial(_where, text, path), dict[str, Any]()
    # `format` comes first, so that the keys of a newer format are not reported as typing mistakes.
    for spelling, value in sorted(_entries(_parse(text, path)), key=lambda entry: _plain(entry[0]) != "format"):
        if (key := _plain(spelling)) not in _KEYS:
            near = [_USUAL_MISTAKES[key]] if key in _USUAL_MISTAKES else difflib.get_close_matches(key, _KEYS, 1)
            fix = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(_KEYS)}."
            raise InputError(f"{where(spelling)} is not a key of a topic. {fix}")
        if key in values:
            raise InputError(f"{where(spelling)} is given twice. Keep one.")
        if key == "format" and str(value).removesuffix(".0") != str(_FORMAT):
            newer = f"is {value}, and this release reads {_FORMAT}. Upgrade focused"
            is_newer = re.fullmatch(r"[1-9]\d*(\.0)?", str(value))
            raise InputError(f"{where(spelling)} {newer if is_newer else f'must be {_FORMAT}, or be left out'}.")
        values[key] = value
    fields = topic_fields({key: values[key] for key in values if key not in replaced}, where, path.absolute().parent)
    check_window(fields.get("since"), fields.get("until"), where("since"))
    subjects = ("keywords", "keywords_by_language", "dictionary", "required", "examples", "about", "like")
    if not any(fields.get(key) or key in replaced for key in subjects):
        raise InputError(f'{path} has no keywords. Add a line like keywords = ["opera", "string quartet"].')
    return Topic(fields.pop("name", "") or path.stem, **fields)


def _entries(table: dict[str, Any]) -> list[tuple[str, Any]]:
    """A topic's keys, also where they have landed in a table by being written below its heading."""
    entries = []
    for key, value in table.items():
        if isinstance(value, dict) and _plain(key) == "topic":
            entries += _entries(value)
        elif isinstance(value, dict):
            strays = [it for it in value if _plain(it) in _KEYS and type(value[it]) not in (int, float)]  # no weights
            entries += [(key, value), *((stray, value.pop(stray)) for stray in strays)]
        else:
            entries.append((key, value))
    return entries


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.casefold())


def _where(text: str, path: Path, key: str) -> str:
    pattern = rf"""(?m)^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=\].]"""
    match = re.search(pattern, text) or re.search(pattern, text, re.IGNORECASE)
    line = text.count("\n", 0, match.start()) + 1 if match else None
    return f"{path}, line {line}: {key}" if line else f"{path}: {key}"


def _parse(text: str, path: Path) -> dict[str, Any]:
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # pasted from a chat or a manual
    text = _PATH_VALUE.sub(_keep_backslashes, text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text.translate(_TYPOGRAPHY))
        lines, (cause, _, place) = text.rstrip().split("\n"), str(error).partition(" (at ")
    number = min(int(line[1]), len(lines)) if (line := re.match(r"line (\d+)", place)) else len(lines)
    # The line itself is not shown, because it may hold a password.
    raise InputError(f"{path}, line {number}: this is not valid TOML ({cause}). {_fix(lines[number - 1], cause)}")


def _keep_backslashes(value: re.Match[str]) -> str:
    """In "pages\\new" a Windows user means a folder, where TOML would read a line break."""
    return re.sub(r'"[^"\n]*"', lambda string: re.sub(r"\\\\?", r"\\\\", string[0]), value[0])


def _fix(line: str, cause: str) -> str:
    if line != line.translate(_TYPOGRAPHY) and '"' not in line:
        return 'Replace the curly quotes with straight ones (").'
    if "\\" in line:
        return "Put text that holds a backslash in single quotes."
    if "overwrite" in cause or "twice" in cause:
        return "Give each key once."
    if re.match(r"\s*(since|until)\b", line, re.IGNORECASE):
        return "Write the date like 2015-04-25."
    if "array" in cause:
        return "Put a comma between the items, here or on the line above, and end the list with ]."
    return 'Write key = value, with text in double quotes, like keywords = ["opera", "string quartet"].'


def resolve_topics(topic: Any = None, keywords: Any = None, seeds: Any = None, **more: Any) -> list[Topic]:
    """`topic` is one or more names, files or `Topic`s. The rest are keys of a topic file, and replace what it says."""
    if str(keywords).lower().endswith((".txt", ".csv", ".tsv")) and exists(str(keywords)):
        raise InputError(f"keywords takes words, and {keywords} is a file. Give its text, or put it in a topic file.")
    given = topic_fields({key: it for key, it in {"keywords": keywords, **more, "seeds": seeds}.items() if it})
    given = {key: value for key, value in given.items() if value != ""}
    subject = next((name for name in ("keywords", "keywords_by_language", "about", "like") if given.get(name)), None)
    if isinstance(topic, str) and not exists(topic):
        topic = [*dict.fromkeys(name.strip() for name in topic.split(",") if name.strip())]
    named = [topic] if isinstance(topic, str | os.PathLike | Topic) else topic or []
    replaced = {*given, *(("vocabulary", "concepts") if "keywords" in given else ())}
    topics = [item if isinstance(item, Topic) else _load_without(item, replaced) for item in named]
    if not topics and not subject and not given.get("required"):
        raise InputError(
            "Say what to look for: give a topic, like 'music', or keywords, like 'opera, string quartet', "
            "or a sentence as `about`, or pages as `like`."
        )
    if len(topics) > 1 and subject:
        raise InputError(f"{subject} would make these topics all the same. Put each topic's {subject} in its own file.")
    topics = [replace(item, **given) for item in topics or [Topic(_name_after(given))]]
    names = [it.name for it in topics]
    for it in topics:
        check_window(it.since, it.until, f"The topic {it.name!r}")
        if names.count(it.name) > 1:
            raise InputError(f"Two topics are named {it.name!r}. Give each its own name = line.")
        if it.name == "outlier":
            raise InputError("'outlier' stands for the pages that fit no topic. Give the topic another name = line.")
    return topics


def _name_after(given: dict[str, Any]) -> str:
    """The first keyword, or else the start of the sentence, or else the end of the first address."""
    if keywords := [*given.get("keywords", ()), *chain(*given.get("keywords_by_language", {}).values())]:
        name: str = keywords[0]
    elif "about" in given:
        name = "-".join(re.findall(r"\w+", given["about"].lower())[:6])[:80]
    elif "like" in given:
        name = "-".join(["like", *re.findall(r"[^\W_]+", given["like"][0].partition("?")[0].lower())[1:][-6:]])[:80]
    else:
        name = given["required"][0].partition("|")[0]
    return "outliers" if name == "outlier" else name
