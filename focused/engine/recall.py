"""The settings that a crawl remembers from run to run. Secrets are never among them."""

import json
import logging
import re
from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from focused.archive import is_public_header, is_secret_name
from focused.escaping import printable, without_passwords
from focused.option_values import import_path
from focused.options import ARGUMENTS, SETTINGS, Options
from focused.store import is_crawl, open_crawl

logger = logging.getLogger("focused")

_OF_ONE_RUN = re.compile(
    r"(LOG|FEED|CLOSESPIDER|TELNETCONSOLE|REMOTE_CONTROL|TWISTED|REACTOR|MEMUSAGE|MAIL|FTP|HTTPAUTH|AWS|GCS)_?.*|.*_BASE"
    r"|ADDONS|BOT_NAME|(NEW)?SPIDER_MODULES?|COMMANDS_MODULE"
    r"|JOBDIR|EDITOR|SETTINGS_MODULE|HTTPCACHE_.*|SCHEDULER|ITEM_PROCESSOR"
)
_COMPONENT_TABLES = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS")
_PLAIN_VALUE = re.compile(r"true|false|none|-?\d{1,6}(\.\d*)?", re.IGNORECASE)
_LONGEST_SHOWN = 80


def users_settings(settings: BaseSettings, own_spider: bool) -> dict[str, Any]:
    """What the user has set and a later run should inherit."""
    found = {}
    for name in map(str, settings):
        value = settings[name]
        if isinstance(value, BaseSettings):
            value = {key: value[key] for key in value if (value.getpriority(key) or 0) > SETTINGS_PRIORITIES["addon"]}
            if not value:
                continue
        elif (settings.getpriority(name) or 0) < SETTINGS_PRIORITIES["project"]:
            continue
        if name in SETTINGS and not SETTINGS[name].remembered:
            continue
        # A recrawl runs without another project's spider, and its components may depend on it.
        if _OF_ONE_RUN.fullmatch(name) or (own_spider and name in _COMPONENT_TABLES):
            continue
        if name == "DEFAULT_REQUEST_HEADERS":
            value = {header: text for header, text in settings.getdict(name).items() if is_public_header(header)}
        if _is_harmless(name, value := _as_json(value)):
            found[name] = value
    return found


def _is_harmless(name: str, value: Any) -> bool:
    """A project's own setting is kept only if it is a number or a switch, since any text may be a key."""
    if name in SETTINGS or hasattr(default_settings, name):
        text = json.dumps(value)
        is_switch = name.endswith(("_ENABLED", "_DEBUG"))
        return without_passwords(text) == text and (name in SETTINGS or is_switch or not is_secret_name(name))
    return bool(_PLAIN_VALUE.fullmatch(str(value))) and not is_secret_name(name)


def _as_json(value: Any) -> Any:
    if isinstance(value, type):
        return import_path(value)
    if isinstance(value, Mapping):
        return {str(_as_json(key)): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def given_in_a_project(settings: BaseSettings, names: Mapping[str, Any]) -> list[str]:
    return [name for name in names if (settings.getpriority(name) or 0) < SETTINGS_PRIORITIES["cmdline"]]


def log_inherited(source: str, values: Mapping[str, Any]) -> None:
    pairs = (f"{name}={str(value)[:_LONGEST_SHOWN]}" for name, value in values.items())
    logger.info("%s, unless you give them again: %s", source, printable(", ".join(pairs)))


def recall_last_run(options: Options, arguments: dict[str, Any], settings: BaseSettings) -> bool:
    """Put the last run's settings under those that are given now. Tells whether there was a last run.

    A run that names its topic again brings its own project, scorer and archives, so it inherits only `-s` settings.
    """
    if not is_crawl(options.out):
        return False
    has_topic = bool(options.topics)
    with open_crawl(options.out, options.store) as store:
        stored, of_the_project = store.fact("settings", {}), store.fact("project_settings")
        if not (has_topic or options.replay or options.recrawl):
            arguments["replay"] = store.fact("replay")
    # Format 1 stored every value, and not where it came from.
    of_the_project = stored if of_the_project is None else of_the_project
    recalled, gives_pipelines = {}, settings.getpriority("ITEM_PIPELINES") == SETTINGS_PRIORITIES["cmdline"]
    for name, value in stored.items():
        if name in ARGUMENTS:
            if arguments.get(name) in (None, ""):
                arguments[name] = recalled[name] = value
            continue
        priority = SETTINGS_PRIORITIES["project" if name in of_the_project else "cmdline"]
        if name == "FOCUSED_SCORER" and (has_topic or gives_pipelines):
            continue
        if (has_topic and name in of_the_project) or (settings.getpriority(name) or 0) >= priority:
            continue
        if value != settings[name]:
            recalled[name] = value
        settings.set(name, value, priority)
    if recalled:
        log_inherited("Recalled from the last run", dict(sorted(recalled.items())))
    return True
