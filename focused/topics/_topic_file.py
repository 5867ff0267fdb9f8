"""Topic files: reading and writing."""

import difflib
import os
import re
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w

from focused.documents import language_code
from focused.errors import InputError, missing_extra
from focused.topics._addresses import shown
from focused.topics._dates import check_window, parse_date
from focused.topics._files import StrPath, beside, exists, expand, no_such_file, read_text, write_text
from focused.topics._ready import bundled_name, bundled_text, bundled_topics
from focused.topics._seeds import SeedList, load_seeds
from focused.topics._toml import line_of, parse_toml
from focused.topics._topic import Topic
from focused.topics._words import distinct, required_terms, word_list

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
_EVERY_LANGUAGE = "all"


def load_topic(name_or_path: StrPath) -> Topic:
    """Read a topic. Raises `InputError`, with the line and the fix, if the file has a mistake.

    >>> load_topic("Art history").name
    'art-history'

    Args:
        name_or_path: A TOML file, with or without its ".toml", or one of the names of `bundled_topics`.
    """
    return load_without(name_or_path, ())


def load_without(name_or_path: StrPath, replaced: Collection[str]) -> Topic:
    """Like `load_topic`, but ignores the keys in `replaced`, for which the caller has other values."""
    path, name = expand(name_or_path), bundled_name(os.fspath(name_or_path))
    # A folder doesn't count: a crawl of "music" is often kept in ./music.
    if not exists(path) or path.is_dir():
        if name in bundled_topics():
            return _TopicFile(bundled_text(name), Path(f"{name}.toml"), replaced).topic()
        if not exists(f"{path}.toml"):
            raise InputError(_unknown(os.fspath(name_or_path)))
        path = Path(f"{path}.toml")
    return _TopicFile(read_text(path), path, replaced).topic()


def write_topic(topic: Topic, path: StrPath) -> None:
    """Write a file that `load_topic` reads back. Credentials are left out."""
    folder = expand(path).absolute().parent
    shared = {_EVERY_LANGUAGE: topic.keywords} if topic.keywords else {}
    values = {key: getattr(topic, key, None) for key in _KEYS} | {
        "format": _FORMAT,
        "keywords": {**shared, **topic.keywords_by_language} if topic.keywords_by_language else topic.keywords,
        "seeds": [seed for seed in topic.seeds if seed not in topic.like],
        "examples": [_as_seen_from(folder, example) for example in topic.examples],
        "counterexamples": [_as_seen_from(folder, example) for example in topic.counterexamples],
        "dictionary": {word: float(weight) for word, weight in topic.dictionary.items()},
    }
    write_text(path, tomli_w.dumps({key: value for key, value in values.items() if value}))


def _as_seen_from(folder: Path, path: Path) -> str:
    path = path.absolute()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _unknown(name: str) -> str:
    if "://" in name:
        return f"The topic {shown(name)} is an address. Give addresses as seeds, and a name or a file as the topic."
    if re.search(r"[/\\.]", name):
        return no_such_file(expand(name))
    names, wanted = bundled_topics(), bundled_name(name)
    near = distinct([*difflib.get_close_matches(wanted, names), *(known for known in names if wanted in known)])
    choice = f"Did you mean {' or '.join(near)}?" if near else f"The ready topics are {', '.join(names)}."
    return f"There is no topic {name!r}. {choice} For one of your own, give a TOML file, or keywords and seeds."


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.casefold())


class _TopicFile:
    def __init__(self, text: str, path: Path, replaced: Collection[str]) -> None:
        self._text, self._path, self._replaced = text, path, replaced
        self._folder = path.absolute().parent
        self._values: dict[str, Any] = {}
        self._spellings: dict[str, str] = {}
        table = parse_toml(text, str(path))
        if len(table) == 1 and _plain(only := next(iter(table))) == "topic" and isinstance(table[only], dict):
            table = table[only]
        # Check `format` first, so that the keys of a newer format are not reported as typing mistakes.
        for key in sorted(table, key=lambda key: _plain(key) != "format"):
            self._take(key, table[key])

    def topic(self) -> Topic:
        keywords = self._keywords()
        since, until = self._date("since"), self._date("until")
        check_window(since, until, self._where("since"))
        seeds, like = self._seeds("seeds"), self._seeds("like")
        topic = Topic(
            name=self._string("name") or self._path.stem,
            description=self._string("description"),
            keywords=keywords.pop(None, ()),
            keywords_by_language={language: words for language, words in keywords.items() if language and words},
            unwanted=self._words("unwanted"),
            required=required_terms(self._words("required")),
            seeds=tuple(seeds.addresses.values()),
            credentials={**like.credentials, **seeds.credentials},
            places=self._words("places"),
            since=since,
            until=until,
            examples=self._paths("examples"),
            counterexamples=self._paths("counterexamples"),
            dictionary=self._dictionary(),
            about=self._string("about"),
            like=tuple(like.addresses.values()),
        )
        has_words = topic.keywords or topic.keywords_by_language or topic.dictionary or topic.required
        is_given_beside = not {"keywords", "about", "like"}.isdisjoint(self._replaced)
        if not (has_words or topic.examples or topic.about or topic.like or is_given_beside):
            raise InputError(f'{self._path} has no keywords. Add a line like keywords = ["opera", "string quartet"].')
        return topic

    def _take(self, spelling: str, value: Any) -> None:
        key = _plain(spelling)
        if key not in _KEYS:
            near = [_USUAL_MISTAKES[key]] if key in _USUAL_MISTAKES else difflib.get_close_matches(key, _KEYS, 1)
            fix = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(_KEYS)}."
            raise InputError(f"{self._where(spelling)} is not a key of a topic. {fix}")
        if key in self._spellings:
            raise InputError(f"{self._where(spelling)} is given twice. Keep one.")
        self._spellings[key] = spelling
        if key == "format":
            self._check_format(value)
        if key in ("keywords", "dictionary") and isinstance(value, dict):
            # A topic key written below [keywords] lands in that table, so move it out. A number is a word's weight.
            for stray in [name for name in value if _plain(name) in _KEYS and type(value[name]) not in (int, float)]:
                self._take(stray, value.pop(stray))
        if key not in self._replaced:
            self._values[key] = value

    def _check_format(self, value: object) -> None:
        if not re.fullmatch(r"[1-9]\d*(\.0)?", str(value)):
            raise InputError(f"{self._where('format')} must be {_FORMAT}, or be left out.")
        if float(str(value)) > _FORMAT:
            raise InputError(f"{self._where('format')} is {value}, and this release reads {_FORMAT}. Upgrade focused.")

    def _where(self, key: str) -> str:
        spelling = self._spellings.get(key, key)
        line = line_of(spelling, self._text)
        return f"{self._path}, line {line}: {spelling}" if line else f"{self._path}: {spelling}"

    def _string(self, key: str) -> str:
        value = self._values.get(key, "")
        if type(value) not in (str, int):
            raise InputError(f"{self._where(key)} must be text in quotes.")
        return str(value).strip()

    def _words(self, key: str, value: object = None) -> tuple[str, ...]:
        """Those of the key, unless it is one within a table and its `value` is given."""
        words = word_list(self._values.get(key, ()) if value is None else value, self._where(key))
        if any(re.search(r"[“”]\s*,\s*[“”„]", word) for word in words):
            raise InputError(f'{self._where(key)} mixes curly and straight quotes. Use straight ones (") only.')
        return words

    def _date(self, key: str) -> date | None:
        value = self._values.get(key, "")
        return None if value == "" else parse_date(value, self._where(key), last=key == "until")

    def _keywords(self) -> dict[str | None, tuple[str, ...]]:
        value = self._values.get("keywords", ())
        keywords: dict[str | None, tuple[str, ...]] = {}
        for tag, words in (value if isinstance(value, dict) else {_EVERY_LANGUAGE: value}).items():
            shared = tag.casefold() in (_EVERY_LANGUAGE, "any", "*")
            language = None if shared else language_code(tag)
            if not shared and language is None:
                raise InputError(f"{self._where(tag)} is not a language code. Use one like en, de, el or ja, or 'all'.")
            words = self._words(tag if isinstance(value, dict) else "keywords", words)
            keywords[language] = distinct([*keywords.get(language, ()), *words])
        if "concepts" in self._values and "vocabulary" not in self._spellings:
            raise InputError(f'{self._where("concepts")} needs a SKOS file. Add vocabulary = "FILE".')
        for path in self._paths("vocabulary"):
            try:
                from focused.topics._skos import vocabulary_terms
            except ImportError:
                raise missing_extra(f"{path}: a SKOS vocabulary", "skos") from None
            for language, terms in vocabulary_terms(path, self._words("concepts")).items():
                keywords[language] = distinct([*keywords.get(language, ()), *terms])
        return keywords

    def _seeds(self, key: str) -> SeedList:
        value = self._values.get(key, [])
        if not all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
            raise InputError(f'{self._where(key)} must be a file\'s name, or a list like ["https://example.org/"].')
        return load_seeds(value, self._folder, self._where(key))

    def _paths(self, key: str) -> tuple[Path, ...]:
        value = self._values.get(key, [])
        if isinstance(value, str):
            value = [value] if exists(beside(self._folder, value)) else value.split(",")
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise InputError(f"{self._where(key)} must be the name of a file or folder, or a list of them.")
        if any("://" in name for name in value):
            raise InputError(f"{self._where(key)} must be on this machine. Download it and give the file's name.")
        paths = tuple(beside(self._folder, name.strip()) for name in value if name.strip())
        for path in paths:
            if not exists(path):
                raise InputError(f"{self._where(key)}: {no_such_file(path)}")
        return paths

    def _dictionary(self) -> dict[str, float]:
        value = self._values.get("dictionary", {})
        if not isinstance(value, dict):
            return dict.fromkeys(self._words("dictionary"), 1.0)
        for word, weight in value.items():
            if not re.fullmatch(r"[0-9]+(\.[0-9]+)?(e-[0-9]+)?", str(weight)):
                raise InputError(f'{self._where(word)} needs a weight of 0 or more, like "string quartet" = 0.5.')
        return {word: float(weight) for word, weight in value.items()}
