"""The options that choose pages, for `export` and `search`."""

import argparse
import re
from typing import Any


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "filters", "A page must pass all of them. The first five can be repeated."
    ).add_argument
    add("--topic", action="append", metavar="NAME", help="only this topic's pages")
    add("--cluster", action="append", help="a cluster's number, its label or a word of its label")
    add("--language", action="append", metavar="CODE", help="a code such as en; und for unknown")
    add("--site", action="append", metavar="DOMAIN", help="a domain with its subdomains, or host:port")
    add(
        "--licence",
        "--license",
        action="append",
        metavar="NAME",
        help="a name such as cc-by, an address, any or none",
    )
    add("--no-opt-outs", action="store_true", help="leave out pages with an opt-out such as noai or TDMRep's")
    add("--min-score", type=_score, metavar="X", help="the lowest score, from 0 to 1")
    add("--max-score", type=_score, metavar="X", help="the highest score")
    add("--published-since", metavar="DATE", help="the first day, month or year; leaves out undated pages")
    add("--published-until", metavar="DATE", help="the last day, month or year; leaves out undated pages")


def _score(text: str) -> float:
    if not re.fullmatch(r"0|1([.,]0*)?|0?[.,]\d+", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a score. Give a number from 0 to 1, such as 0.8")
    return float(text.replace(",", "."))


def given_filters(options: argparse.Namespace) -> dict[str, Any]:
    from focused.collection.selection import FILTERS

    return {name: getattr(options, name) for name in FILTERS}
