"""Topics from the arguments of the spider or a command."""

import os
import re
from dataclasses import replace
from typing import Any

from focused.errors import InputError
from focused.topics._files import exists
from focused.topics._topic import Topic
from focused.topics._topic_file import load_without
from focused.topics._values import check_window, topic_fields


def resolve_topics(topic: Any = None, keywords: Any = None, seeds: Any = None, **more: Any) -> list[Topic]:
    """`topic` is one or more names, files or `Topic`s. The rest are keys of a topic file, and replace what it says."""
    if str(keywords).lower().endswith((".txt", ".csv", ".tsv")) and exists(str(keywords)):
        raise InputError(f"keywords takes words, and {keywords} is a file. Give its text, or put it in a topic file.")
    given = topic_fields({key: it for key, it in {"keywords": keywords, **more, "seeds": seeds}.items() if it})
    given = {key: value for key, value in given.items() if value != ""}
    subject = next((name for name in ("keywords", "about", "like") if given.get(name)), None)
    if isinstance(topic, str) and not exists(topic):
        topic = [*dict.fromkeys(name.strip() for name in topic.split(",") if name.strip())]
    named = [topic] if isinstance(topic, str | os.PathLike | Topic) else topic or []
    replaced = {*given, *(("vocabulary", "concepts") if "keywords" in given else ())}
    topics = [item if isinstance(item, Topic) else load_without(item, replaced) for item in named]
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
    if given.get("keywords"):
        name: str = given["keywords"][0]
    elif "about" in given:
        name = "-".join(re.findall(r"\w+", given["about"].lower())[:6])[:80]
    elif "like" in given:
        name = "-".join(["like", *re.findall(r"[^\W_]+", given["like"][0].partition("?")[0].lower())[1:][-6:]])[:80]
    else:
        name = given["required"][0].partition("|")[0]
    return "outliers" if name == "outlier" else name
