"""focused crawl"""

import argparse
from typing import Any

from focused.cli import _scrapy
from focused.errors import InputError
from focused.option_values import SWITCHES
from focused.options import ARGUMENTS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", nargs="?", metavar="TOPIC", help=ARGUMENTS["topic"].help)
    for name, option in ARGUMENTS.items():
        flag, meaning = f"--{name.replace('_', '-')}", argparse.SUPPRESS if name == "topic" else option.help
        if option.metavar is None:
            parser.add_argument(flag, nargs="?", const="true", metavar="false", help=meaning)
        else:
            meaning += f" (default {option.default})" if option.default else ""
            parser.add_argument(
                flag, action="append" if option.repeats else "store", metavar=option.metavar, help=meaning
            )
    parser.add_argument("--serve", action="store_true", help="open the console too, as `focused serve` does")
    _scrapy.add_settings_option(parser)
    parser.add_argument(
        "-a", action="append", default=[], metavar="NAME=VALUE", help="an argument, as in `scrapy crawl`"
    )
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help="append items to a feed")
    parser.add_argument("-O", "--overwrite-output", action="append", default=[], metavar="FILE", help="write a feed")


def run(options: argparse.Namespace) -> int:
    arguments: dict[str, Any] = {name: getattr(options, name) for name in ARGUMENTS}
    arguments |= {name: ",".join(arguments[name] or ()) for name, option in ARGUMENTS.items() if option.repeats}
    # In `--stay music`, the switch has taken the topic for its value.
    for name in (name for name, option in ARGUMENTS.items() if option.metavar is None):
        if str(arguments[name]).lower() not in ("none", *SWITCHES) and not options.subject:
            options.subject, arguments[name] = arguments[name], "true"
    arguments["topic"] = options.subject or options.topic
    settings: dict[str, Any] = dict(_scrapy.pairs(options.set, "-s"))
    if options.output or options.overwrite_output:
        settings["FEEDS"] = _feeds(options)
    return _scrapy.crawl(arguments | _scrapy.pairs(options.a, "-a"), settings, options.serve)


def _feeds(options: argparse.Namespace) -> dict[str, Any]:
    from scrapy.exceptions import UsageError
    from scrapy.settings import Settings
    from scrapy.utils.conf import feed_process_params_from_cli

    try:
        return feed_process_params_from_cli(Settings(), options.output, overwrite_output=options.overwrite_output)
    except UsageError as error:
        raise InputError(str(error)) from error
