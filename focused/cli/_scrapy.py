"""Running the spider from the `focused` command."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from focused.api.process import new_process
from focused.cli.serve import ConsoleProcess
from focused.errors import InputError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


def add_settings_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="a setting; repeatable")


def pairs(given: list[str], flag: str) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise InputError(f"{flag} takes NAME=VALUE, and one has no '='.")
    return dict(pair.split("=", 1) for pair in given)


def report(crawler: "Crawler") -> int:
    from focused.extensions.ending import exit_status_of

    ending = exit_status_of(crawler)
    if ending.message and not (ending.on_stderr and crawler.settings.getbool("LOG_INSTALL_ROOT_HANDLER")):
        feeds_use_stdout = any(str(uri).startswith("stdout:") for uri in crawler.settings.getdict("FEEDS"))
        stream = sys.stderr if ending.status or feeds_use_stdout else sys.stdout
        print(f"focused: error: {ending.message}" if ending.status else ending.message, file=stream, flush=True)
    return ending.status


def crawl(arguments: dict[str, Any], overrides: dict[str, Any], serve: bool = False) -> int:
    process = new_process(overrides)
    crawler = process.create_crawler("focused")
    console = ConsoleProcess(crawler) if serve else None
    process.crawl(crawler, **arguments)
    process.start()
    status = report(crawler)
    if console:
        console.wait()
    return status
