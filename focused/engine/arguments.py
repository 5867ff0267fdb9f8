"""From a spider's arguments and Scrapy's settings to a crawl's options."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from focused.archive import WebArchive
from focused.errors import InputError
from focused.option_values import check_names, switch
from focused.options import OPTIONS, SETTINGS, TOPIC_ARGUMENTS, Options
from focused.topics import Topic, bundled_name, bundled_topics, resolve_topics

_SUBJECTS = ("keywords", "about", "like")


def read_options(arguments: Mapping[str, Any], settings: BaseSettings, spider: str, own_links: bool) -> Options:
    check_names([name for name in settings if str(name).startswith("FOCUSED_")], SETTINGS, "setting")
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    if "about" not in given and _is_a_sentence(given):
        given["about"] = given.pop("topic")
    if given.keys().isdisjoint(_SUBJECTS):
        given.setdefault("topic", settings["FOCUSED_TOPIC"])
    for name, option in SETTINGS.items():
        given[name] = settings[name] or os.environ.get(name) if option.secret else settings[name]
    if "crawl" not in given:
        given["FOCUSED_STORE"] = settings["FOCUSED_STORE"]
    given["USER_AGENT"] = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or None
    for name, enabled in (("RETRY_TIMES", "RETRY_ENABLED"), ("REDIRECT_MAX_TIMES", "REDIRECT_ENABLED")):
        given[name] = given[name] if switch(enabled, settings[enabled]) else 0
    values = {
        option.attribute: option.reader(name, given[name])
        for name, option in OPTIONS.items()
        if option.attribute and given.get(name) is not None
    }
    topics = _topics(given)
    for prefix in values.get("wayback", ()) if "at" in values else ():
        topics = [_with_original_addresses(topic, WebArchive.named(prefix)) for topic in topics]
    values.setdefault("out", _default_folder(given, topics, spider))
    named, default_budget = bool(given.get("topic")), "pages" not in given
    return Options(
        topics=topics, named=named, default_budget=default_budget, spider=spider, own_links=own_links, **values
    )


def _is_a_sentence(given: Mapping[str, Any]) -> bool:
    """Whether `topic` is plain words. A misspelt name or path is not, so that the error can say what was meant."""
    text = given.get("topic")
    if not isinstance(text, str) or text.lower().endswith(".toml") or ("/" in text and " " not in text):
        return False
    ready = bundled_topics()
    for name in (text, *(part.strip() for part in text.split(","))):
        if bundled_name(name) in ready or _is_a_file(name) or _is_a_file(f"{name}.toml"):
            return False
    return not difflib.get_close_matches(
        bundled_name(text), [it for it in ready if abs(len(it) - len(text)) < 2], 1, 0.8
    )


def _is_a_file(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 (Path raises for a long sentence)


def _topics(given: Mapping[str, Any]) -> list[Topic]:
    if any(given.get(name) for name in ("topic", "required", *_SUBJECTS)):
        return resolve_topics(**{option.name: given.get(option.name) for option in TOPIC_ARGUMENTS})
    if alone := next((name for name in ("seeds", "unwanted") if given.get(name)), None):
        raise InputError(
            f"{'Seeds' if alone == 'seeds' else 'Unwanted terms'} alone don't say what the crawl is about. "
            "Give `keywords`, `about`, `like` or a `topic` too."
        )
    return []


def _with_original_addresses(topic: Topic, archive: WebArchive) -> Topic:
    seeds, like = (tuple(dict.fromkeys(map(archive.unwrapped, urls))) for urls in (topic.seeds, topic.like))
    return replace(topic, seeds=seeds, like=like)


def _default_folder(given: Mapping[str, Any], topics: list[Topic], spider: str) -> Path:
    """Under scrapyd each job has its own. Elsewhere the same command finds the same folder."""
    parts = [None if spider == "focused" else spider, *(topic.name for topic in topics), given.get("_job")]
    name = "-".join(filter(None, parts)) or given.get("crawl") or ""
    return Path("crawls", re.sub(r"[^\w.-]+", "-", name).strip(".-")[-120:] or "crawl")
