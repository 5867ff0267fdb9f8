"""The Scrapy process that both the commands and the Python API crawl in."""

import logging
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings


def new_process(overrides: Mapping[str, Any], handler: logging.Handler | None = None) -> AsyncCrawlerProcess:
    """Unless a LOG_ setting asks for Scrapy's log, `handler` or standard error gets only progress and warnings.

    The crawl's final message is then the caller's to show.
    """
    settings = Settings()
    settings.setmodule("focused.settings", "project")
    settings.setdict(dict(overrides), "cmdline")
    if not any(name.startswith("LOG_") for name in overrides):
        settings["LOG_INSTALL_ROOT_HANDLER"] = False
        handler = handler or logging.StreamHandler()
        handler.addFilter(_is_news)
        logging.root.addHandler(handler)
        logging.getLogger("focused").setLevel(logging.INFO)
    process = AsyncCrawlerProcess(settings)
    if not settings.getbool("LOG_INSTALL_ROOT_HANDLER"):
        logging.getLogger("scrapy").setLevel(logging.WARNING)
    return process


def _is_news(record: logging.LogRecord) -> bool:
    return not getattr(record, "last_word", False) and (
        record.levelno >= logging.WARNING or record.name.startswith("focused")
    )
