"""The settings that a run inherits from the last one, or from a manifest. Secrets are never among them."""

import atexit
import hashlib
import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from focused.archive import is_public_header, is_secret_name
from focused.collection.manifest import read_manifest
from focused.errors import InputError
from focused.escaping import printable, without_passwords
from focused.option_values import import_path
from focused.options import ARGUMENTS, SETTINGS, Options
from focused.store import is_crawl, open_crawl
from focused.topics import to_address, topic_from_dict

logger = logging.getLogger("focused")

_OF_ONE_RUN = re.compile(
    r"(LOG|FEED|CLOSESPIDER|TELNETCONSOLE|REMOTE_CONTROL|TWISTED|REACTOR|MEMUSAGE|MAIL|FTP|HTTPAUTH|AWS|GCS)_?.*|.*_BASE"
    r"|ADDONS|BOT_NAME|(NEW)?SPIDER_MODULES?|COMMANDS_MODULE"
    r"|JOBDIR|EDITOR|SETTINGS_MODULE|HTTPCACHE_.*|SCHEDULER|ITEM_PROCESSOR"
)
_COMPONENT_TABLES = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS")
_PLAIN_VALUE = re.compile(r"true|false|none|-?\d{1,6}(\.\d*)?", re.IGNORECASE)
_LONGEST_SHOWN = 80
_TAKEN = ("pages", "languages", "replay", "wayback", "at", "title", "description", "operator")
_SAFEGUARDS = ("ROBOTSTXT_OBEY", "FOCUSED_IGNORE", "FOCUSED_ALLOW_NETWORKS", "DOWNLOAD_VERIFY_CERTIFICATES")
_OWN_CODE = tuple(f"focused.{it}." for it in ("pipelines", "middlewares", "extensions", "links", "relevance"))


def _users_settings(settings: BaseSettings, own_spider: bool) -> dict[str, Any]:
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


def with_remembered(options: Options, arguments: dict[str, Any], settings: BaseSettings) -> Options:
    """The options, with what this run leaves for the next."""
    remembered = _users_settings(settings, options.own_links)
    of_the_project = [name for name in remembered if (settings.getpriority(name) or 0) < SETTINGS_PRIORITIES["cmdline"]]
    remembered |= {
        name: str(it) for name, option in ARGUMENTS.items() if option.remembered and (it := arguments.get(name))
    }
    if options.allow_domains and "FOCUSED_ALLOW_DOMAINS" not in remembered:
        # A recrawl runs without the spider whose `allowed_domains` these are.
        remembered["FOCUSED_ALLOW_DOMAINS"] = options.allow_domains
        of_the_project.append("FOCUSED_ALLOW_DOMAINS")
    return replace(options, remembered=remembered, remembered_of_the_project=of_the_project)


def _log_inherited(source: str, values: Mapping[str, Any]) -> None:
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
        _log_inherited("Recalled from the last run", dict(sorted(recalled.items())))
    return True


def take_from_manifest(path: Path, spider: str, arguments: dict[str, Any], settings: BaseSettings) -> None:
    """Put its arguments and settings under those that are given now. It may be a stranger's."""
    described, taken = read_manifest(path), {}
    if described.get("spider", spider) != spider:
        raise InputError(f"{path} describes a crawl of the spider {described['spider']!r}. Give it to that spider.")
    try:
        first, *others = map(topic_from_dict, described["topics"])
        seeds = [url for url in map(to_address, described["seeds"]) if url]
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: its `topics` or `seeds` are damaged ({error!r}).") from error
    arguments["topic"] = arguments.get("topic") or [replace(first, seeds=tuple(seeds)), *others]
    for name, value in described["arguments"].items():
        is_taken = name in _TAKEN or (name in ARGUMENTS and ARGUMENTS[name].remembered)
        if is_taken and arguments.get(name) in (None, "", []):
            arguments[name] = taken[name] = value
    if described.get("reviewer_answers") and not arguments.get("reviewer"):
        logger.warning("A language model reviewed that crawl's pages. To ask one again, give `reviewer`.")
    # Only what a crawl remembers is taken, and so no setting that names a file to write.
    for name, value in _users_settings(BaseSettings(described["settings"], "cmdline"), own_spider=False).items():
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]:
            continue
        if name in _SAFEGUARDS or "AddressGuardMiddleware" in str(value):
            if value != settings[name]:
                logger.warning("A manifest can't lift a safeguard. To repeat that crawl's %s, give it yourself.", name)
            continue
        if code := next(_code_named(name, value), None):
            raise InputError(f"{path} would run the code {code!r}. If you trust it, give the setting {name} yourself.")
        settings.set(name, taken.setdefault(name, value), "cmdline")
    if isinstance(model := described.get("model"), dict):
        arguments["model"] = _model(path, str(model.get("sha256")), arguments.get("model"))
    _log_inherited("From the manifest", taken)


def _code_named(name: str, value: Any) -> Iterator[str]:
    """The import paths in a setting, but for those of Scrapy and of the built-in components."""
    if name == "DEFAULT_REQUEST_HEADERS" or (name in SETTINGS and name not in ("FOCUSED_SCORER", "FOCUSED_STRATEGY")):
        return
    if isinstance(value, Mapping | list):
        for part in (*value, *(value.values() if isinstance(value, Mapping) else ())):
            yield from _code_named(name, part)
    elif isinstance(value, str) and not value.replace(".", "").isdigit() and ("." in value or ":" in value):
        is_built_in = value.startswith((*_OWN_CODE, "scrapy.")) and all(map(str.isidentifier, value.split(".")))
        yield from [] if is_built_in else [value]


def _model(path: Path, checksum: str, given: Any) -> Any:
    """The given file, or else a copy of the model in the crawl that the manifest lies in."""
    if given:
        file = Path(given).expanduser()
        if file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() != checksum:
            logger.warning("%s is another model than the manifest's, whose SHA-256 is %s.", file, checksum)
        return given
    if is_crawl(folder := path if path.is_dir() else path.parent):
        with open_crawl(folder) as store:
            model = store.blob("model") or b""
        if hashlib.sha256(model).hexdigest() == checksum:
            copy = Path(tempfile.mkdtemp(prefix="focused-"), "model")
            atexit.register(shutil.rmtree, copy.parent, ignore_errors=True)
            copy.write_bytes(model)
            return copy
    raise InputError(f"That crawl had a model, whose SHA-256 is {checksum}. Give its file as `model`.")
