"""The `focused` command. Each subcommand is a module here with `configure(parser)` and `run(options) -> int`."""

import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from focused import __version__
from focused.errors import FocusedError, InputError
from focused.escaping import printable, without_passwords

# A subcommand's module is imported only when it runs, which keeps `focused --help` quick.
_COMMANDS = {
    "demo": "crawl a generated web on this machine",
    "crawl": "collect the pages on a topic",
    "recrawl": "revisit a crawl's pages and follow what is new",
    "seeds": "ask search services for seeds",
    "add": "add seeds to a crawl, or block or remove a site",
    "assets": "fetch the images and style sheets of a crawl's kept pages",
    "status": "say how a crawl is doing",
    "serve": "watch, correct and steer a crawl in the browser",
    "explain": "say why an address was fetched, kept or dropped",
    "search": "search a crawl's pages",
    "review": "correct the verdicts that the scorer is least sure of",
    "report": "rebuild a crawl's pages.jsonl, clusters.json and report.html",
    "export": "write a crawl's pages in another format",
    "train": "train a scorer from examples",
    "classify": "judge pages without crawling",
    "cluster": "sort pages into clusters",
    "evaluate": "compare strategies and scorers on a labelled archive",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="focused", description="A focused web crawler.")
    parser.add_argument("--version", action="version", version=f"focused {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


class _Warnings(logging.StreamHandler):  # type: ignore[type-arg]
    """Shows the package's warnings until Scrapy, if it runs, takes the log over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"focused: {printable(without_passwords(record.getMessage()))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parser(arguments[0] if arguments else None).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="replace")
    logging.lastResort = _Warnings()
    logging.lastResort.setLevel(logging.WARNING)
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (FocusedError, OSError) as error:
        print(f"focused: error: {printable(without_passwords(str(error)))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status
