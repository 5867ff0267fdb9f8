"""focused seeds: ask search services or a web archive for a topic's seeds, and write them to a file."""

import argparse
import math
import sys
from pathlib import Path

from focused.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", help="a ready topic's name or a TOML file; several, comma-separated")
    parser.add_argument("--keywords", help="comma-separated words and phrases, the most telling first")
    parser.add_argument("--places", help="an event's place names, comma-separated")
    parser.add_argument(
        "--search",
        action="append",
        metavar="SERVICE",
        help="the address of a SearXNG, MediaWiki or OpenSearch service; may be repeated",
    )
    parser.add_argument(
        "--wayback", action="append", metavar="ARCHIVE", help="a web archive's replay prefix, to list --site from"
    )
    parser.add_argument("--site", metavar="DOMAIN", help="the site whose captured addresses to list")
    parser.add_argument("--since", metavar="DATE", help="the first day of an event, YYYY-MM-DD")
    parser.add_argument("--until", metavar="DATE", help="its last day")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the seed file to write (default: standard output)")
    parser.add_argument("--count", type=int, default=30, metavar="N", help="the most seeds to write (default: 30)")
    parser.add_argument(
        "--delay", type=float, default=1.0, metavar="SECONDS", help="the pause between requests (default: 1)"
    )
    parser.add_argument(
        "--user-agent", metavar="TEXT", help="the User-Agent to send (default: focused and its version)"
    )


def run(options: argparse.Namespace) -> int:
    from focused.archive import WebArchive
    from focused.collection.summary import counted
    from focused.documents import host_of
    from focused.relevance import Judge
    from focused.topics import resolve_topics, write_text
    from focused.topics.discovery import find_seeds, seed_file, seeds_from_index

    if bool(options.search) == bool(options.wayback) or bool(options.wayback) != bool(options.site):
        raise InputError("Give either --search SERVICE, or --wayback ARCHIVE with --site DOMAIN.")
    if not 0 <= options.delay < math.inf:
        raise InputError(f"--delay is {options.delay}. Give a number of seconds, like 1.")
    user_agent = (options.user_agent or "").strip()
    if not (user_agent.isascii() and user_agent.isprintable()):
        raise InputError(f"--user-agent {user_agent!r} must be one line of ASCII, like 'mybot (me@example.org)'.")
    if options.out and (options.out.is_dir() or options.out.suffix == ".toml"):
        raise InputError(f"--out {options.out} is a folder or a topic file. Name a seed file, like seeds.txt.")
    topics = resolve_topics(
        options.topic, options.keywords, places=options.places, since=options.since, until=options.until
    )
    if options.wayback:
        archives = [WebArchive.named(text) for given in options.wayback for text in given.split(",")]
        seeds = seeds_from_index(topics, archives, options.site, options.count, user_agent, options.delay)
    else:
        seeds = find_seeds(topics, options.search, Judge(topics), options.count, user_agent, options.delay)
    if options.out is None:
        sys.stdout.write(seed_file(seeds))
        return 0
    write_text(options.out, seed_file(seeds))
    sites = len({host_of(seed.url) for seed in seeds})
    print(f"Wrote {counted(len(seeds), 'seed')} on {counted(sites, 'site')} to {options.out}.")
    print(f"Edit the file if you like, then crawl with --seeds {options.out}")
    return 0
