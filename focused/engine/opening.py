"""Sets Scrapy up for a focused crawl, and opens the crawl."""

import atexit
import gc
import logging
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.log import get_scrapy_root_handler

from focused.archive import MAX_CODINGS, is_secret_name
from focused.collection.editing import remember_feeds
from focused.engine import scrapy_internals
from focused.engine.arguments import read_options
from focused.engine.components import DEFAULT_PLACES, Components, loaded
from focused.engine.crawl import Crawl, explained
from focused.engine.inheritance import recall_last_run, take_from_manifest, with_remembered
from focused.engine.log import without_logins
from focused.engine.preview import open_preview
from focused.engine.services import Runtime
from focused.errors import FocusedError, InputError
from focused.extensions import Refusal
from focused.frontier.lease import FinishReason
from focused.option_values import check_names
from focused.options import ARGUMENTS, SETTINGS, Options
from focused.pipelines.processor import ItemProcessor
from focused.scheduler import Scheduler
from focused.spiders import FocusedSpider

logger = logging.getLogger("focused")

_DEFAULTS = {
    # With Scrapy's 5 MB, one large PDF that is being read would hold up every download.
    "RESPONSE_MAX_ACTIVE_SIZE": 100_000_000,
    "COMPRESSION_MAX_ENCODINGS": MAX_CODINGS,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_DELAY_JITTER": 0,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_FORMATTER": "focused.engine.log.ShortLogFormatter",
}
_REPLACED: dict[str, type] = {"SCHEDULER": Scheduler, "ITEM_PROCESSOR": ItemProcessor}
_PORTS = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}
_IDLE_MIDDLEWARES = {
    "SPIDER_MIDDLEWARES_BASE": ("depth", "metacopy", "referer", "start", "stickymeta", "urllength"),
    "DOWNLOADER_MIDDLEWARES_BASE": ("offsite", "redirect", "retry", "robotstxt"),
}
"""The modules of Scrapy's middlewares that have nothing to do for the frontier's own requests."""
_EXPORTERS = {"csv": "focused.extensions.feeds.CsvExporter", "xml": "focused.extensions.feeds.XmlExporter"}


def open_or_refuse(crawler: Crawler, spider: Spider, settings: Settings) -> None:
    """Scrapy prints a traceback for an exception in an add-on, so bad input is left to an extension to report."""
    try:
        _open(crawler, spider, settings)
    except (FocusedError, OSError) as error:
        reason = FinishReason.BAD_INPUT if isinstance(error, InputError) else FinishReason.CRAWL_FAILED
        Refusal.prepare(crawler, reason, explained(error))
        _stand_down(settings)


def _open(crawler: Crawler, spider: Spider, settings: Settings) -> None:
    _check_compatible(settings)
    settings.setdict({name: option.default for name, option in SETTINGS.items()} | _DEFAULTS, "addon")
    if isinstance(spider, FocusedSpider):
        # It makes one item of a page, and Scrapy starts this many tasks for each.
        settings.set("CONCURRENT_ITEMS", 1, "addon")
        settings.set("COOKIES_ENABLED", False, "addon")
    scrapy_internals.keep_cookie_domains_offline()
    arguments = _arguments(spider)
    if manifest := arguments.get("manifest"):
        take_from_manifest(ARGUMENTS["manifest"].reader("manifest", manifest), spider.name, arguments, settings)
    options = _options(spider, arguments, settings)
    if scrapy_internals.is_tried_out(spider):
        if options.topics:
            components = Components(settings)
            for extension in DEFAULT_PLACES["EXTENSIONS"]:
                settings.set_in_component_priority_dict("EXTENSIONS", extension, None)
            open_preview(crawler, components.applied_to(options), components)
        return
    if recall_last_run(options, arguments, settings):
        options = _options(spider, arguments, settings)
    options = with_remembered(options, arguments, settings)
    _warn_of_misplaced_settings(settings)
    logging.getLogger("scrapy.crawler").addFilter(without_logins)
    _check_feeds(settings)
    _set_up_scrapy(spider, settings)
    components = Components(settings)
    options = components.applied_to(options)
    is_our_process = type(spider) is FocusedSpider and settings["COMMANDS_MODULE"] == "focused.commands"
    if is_our_process and components.are_all_built_in() and "." not in f"{options.scorer}{options.strategy}":
        # The collection at Python's exit takes a third of a small crawl. A user's code may need it to close files.
        atexit.register(gc.freeze)
    if options.render and not options.replay:
        from focused.middlewares.browser import install

        install(settings)
    crawl = Crawl(options)
    if not options.recrawl:
        remember_feeds(crawl.store, settings.getdict("FEEDS"))
    _continue_feeds(settings, resumed=crawl.spent > 0)
    Runtime(crawler, crawl)


def _continue_feeds(settings: Settings, resumed: bool) -> None:
    """A resumed crawl adds to its local feeds. With the "create" of a new Scrapy project, it would lose its items."""
    are_local = not any(re.match(r"(?!file:|stdout:)\w{2,}:", str(name)) for name in settings.getdict("FEEDS"))
    if are_local and (settings["FEED_MODE"] is None or (resumed and settings["FEED_MODE"] == "create")):
        settings.set("FEED_MODE", "append", "spider")


def _stand_down(settings: Settings) -> None:
    """The crawl can't start: let the spider close at once, with one message, and overwrite no feed."""
    settings.setdict({"FEEDS": {}, "LOG_LEVEL": "ERROR"}, "cmdline")
    for name in (*DEFAULT_PLACES, "DOWNLOAD_HANDLERS"):
        settings.set(name, {}, "cmdline")
    # The fault may be in one of these, and Scrapy would read it again.
    suspects = (*SETTINGS, *_REPLACED, "RETRY_ENABLED", "REDIRECT_ENABLED")
    settings.setdict({name: value for name, value in Settings().items() if name in suspects}, "cmdline")
    settings.setdict({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}, "cmdline")
    settings["EXTENSIONS"][Refusal] = 0
    if handler := get_scrapy_root_handler():
        handler.setLevel("ERROR")


def _check_compatible(settings: Settings) -> None:
    for name, ours in _REPLACED.items():
        # `issubclass` is true of any two schedulers.
        if settings.getpriority(name) and ours not in loaded(name, settings[name]).__mro__:
            raise InputError(
                f"{name} is set to {settings[name]}, but focused crawling needs its own. Remove that setting, "
                f"or subclass {ours.__module__}.{ours.__name__}."
            )
    if not settings.getbool("TWISTED_REACTOR_ENABLED") or "asyncio" not in str(settings["TWISTED_REACTOR"]):
        raise InputError("Focused crawling needs Scrapy's default, the asyncio reactor. Remove TWISTED_REACTOR.")


def _check_feeds(settings: Settings) -> None:
    """Scrapy opens a feed at the first item, and goes on without it if that fails."""
    for name in map(str, settings.getdict("FEEDS")):
        if "%(" not in name and not re.match(r"\w{2,}:", name):
            path = Path(name).absolute()
            nearest = next(it for it in (path, *path.parents) if os.access(it, os.F_OK))
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                raise InputError(f"Can't write the feed {name}. Give a file in a folder that can be written to.")


def _arguments(spider: Spider) -> dict[str, Any]:
    if type(spider) is FocusedSpider:
        check_names([name for name in spider.argument_names if not name.startswith("_")], ARGUMENTS, "argument")
    # Another project's spider may use these names for things of its own.
    arguments = {name: getattr(spider, name, None) for name in (*ARGUMENTS, "_job")}
    plain = str | int | float | Path
    return {name: it for name, it in arguments.items() if isinstance(spider, FocusedSpider) or isinstance(it, plain)}


def _options(spider: Spider, arguments: dict[str, Any], settings: Settings) -> Options:
    options = read_options(arguments, settings, spider.name, own_links=not isinstance(spider, FocusedSpider))
    domains = [*options.allow_domains, *(getattr(spider, "allowed_domains", None) or ())]
    return replace(options, allow_domains=domains, **getattr(spider, "_mode", {}))


def _warn_of_misplaced_settings(settings: Settings) -> None:
    if settings["JOBDIR"]:
        logger.warning("JOBDIR holds only the spider's `state` here. The crawl resumes from its folder, `out`.")
    if secret := [name for name in settings.getdict("DEFAULT_REQUEST_HEADERS") if is_secret_name(str(name))]:
        logger.warning(
            "DEFAULT_REQUEST_HEADERS sends %s to every host that the crawl reaches. Move it to FOCUSED_SITE_HEADERS.",
            " and ".join(secret),
        )


def _set_up_scrapy(spider: Spider, settings: Settings) -> None:
    settings.setdict(_REPLACED, "addon")
    if type(spider) is FocusedSpider and not any(settings[name] for name in DEFAULT_PLACES):
        # Nothing but the frontier makes requests then, and yet each page would pass through all of these.
        for table, modules in _IDLE_MIDDLEWARES.items():
            for path in [path for path in settings[table] if set(str(path).split(".")).intersection(modules)]:
                del settings[table][path]
    # Even switched off, these are imported, which takes longer than all of the crawl's own start.
    for switch, extension in _PORTS.items():
        if not settings.getbool(switch):
            settings["EXTENSIONS_BASE"].pop(extension, None)
    for scheme in settings["DOWNLOAD_HANDLERS_BASE"]:
        handler = "focused.engine.scrapy_internals.PoliteHandler" if scheme in ("http", "https") else None
        settings["DOWNLOAD_HANDLERS"].set(scheme, handler, "addon")
    for scheme in ("", "file"):
        settings["FEED_STORAGES"].set(scheme, "focused.extensions.feeds.FileStorage", "addon")
    for name, exporter in _EXPORTERS.items():
        settings["FEED_EXPORTERS"].set(name, exporter, "addon")
