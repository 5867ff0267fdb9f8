"""Takes a crawl's arguments and settings from a manifest, which may be a stranger's."""

import atexit
import hashlib
import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from focused.collection.manifest import read_manifest
from focused.engine.recall import log_inherited, users_settings
from focused.errors import InputError
from focused.options import ARGUMENTS, SETTINGS
from focused.store import is_crawl, open_crawl
from focused.topics import to_address, topic_from_dict

logger = logging.getLogger("focused")

_TAKEN = ("pages", "languages", "replay", "wayback", "at", "title", "description", "operator")
_SAFEGUARDS = ("ROBOTSTXT_OBEY", "FOCUSED_IGNORE", "FOCUSED_ALLOW_NETWORKS", "DOWNLOAD_VERIFY_CERTIFICATES")
_OWN_CODE = tuple(f"focused.{it}." for it in ("pipelines", "middlewares", "extensions", "links", "relevance"))


def take_from_manifest(path: Path, spider: str, arguments: dict[str, Any], settings: BaseSettings) -> None:
    """Put its arguments and settings under those that are given now."""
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
    for name, value in users_settings(BaseSettings(described["settings"], "cmdline"), own_spider=False).items():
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
    log_inherited("From the manifest", taken)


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
