"""Every command's arguments.

A command is the function of its name, which gets them as keywords. Each group below is named as the module that has
its commands, which is imported only when one of them runs.
"""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from focused import __version__
from focused.options import ARGUMENTS

Commands = Callable[..., ArgumentParser]
_REPEATED: dict[str, Any] = {"action": "append", "default": []}
_POSITIVE = "the relevant label, with its dotted sub-labels; repeat it or use commas"


def parser() -> ArgumentParser:
    whole = ArgumentParser(prog="focused", description="A focused web crawler.")
    whole.add_argument("--version", action="version", version=f"focused {__version__}")
    commands = whole.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(module: str, name: str, summary: str, *shared: Callable[[ArgumentParser], None]) -> ArgumentParser:
        one = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        one.set_defaults(function=f"focused.cli.{module}:{name}")
        for add_to in shared:
            add_to(one)
        return one

    for group in (_crawling, _reading, _correcting, _sources, _evaluating):
        group(partial(command, group.__name__))
    return whole


def _crawl(command: ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="CRAWL", help="a crawl's folder")


def _settings(command: ArgumentParser) -> None:
    command.add_argument("-s", "--set", dest="settings", **_REPEATED, metavar="NAME=VALUE", help="a setting")


def _stemmer(command: ArgumentParser) -> None:
    names = "snowball (default), porter, lancaster, lemmas or none"
    command.add_argument("--stemmer", default="snowball", metavar="NAME", help=names)


def _of_the_spider(*names: str) -> Callable[[ArgumentParser], None]:
    def add_to(command: ArgumentParser) -> None:
        for option in map(ARGUMENTS.__getitem__, names):
            flag = f"--{option.name.replace('_', '-')}"
            if option.metavar is None:
                command.add_argument(flag, nargs="?", const="true", metavar="false", help=option.help)
            else:
                meaning = option.help + (f" (default {option.default})" if option.default else "")
                action = "append" if option.repeats else "store"
                command.add_argument(flag, action=action, metavar=option.metavar, help=meaning)

    return add_to


def _filters(command: ArgumentParser) -> None:
    add = command.add_argument_group("filters", "A page must pass all. The first five can be repeated.").add_argument
    add("--topic", action="append", metavar="NAME", help="only this topic's pages")
    add("--cluster", action="append", help="a cluster's number, its label or a word of its label")
    add("--language", action="append", metavar="CODE", help="a code such as en; und for unknown")
    add("--site", action="append", metavar="DOMAIN", help="a domain with its subdomains, or host:port")
    add("--licence", "--license", action="append", metavar="NAME", help="a name such as cc-by, an address, any or none")
    add("--no-opt-outs", action="store_true", help="leave out pages with an opt-out such as noai or TDMRep's")
    add("--min-score", metavar="X", help="the lowest score, from 0 to 1")
    add("--max-score", metavar="X", help="the highest score")
    add("--published-since", metavar="DATE", help="the first day, month or year; leaves out undated pages")
    add("--published-until", metavar="DATE", help="the last day, month or year; leaves out undated pages")


def _crawling(command: Commands) -> None:
    add = command("demo", "crawl a generated web on this machine", _settings).add_argument
    add("--pages", default="300", metavar="N", help="the crawl's budget (default 300)")
    add("--out", default="crawls/demo", metavar="FOLDER", help="the crawl's folder (default crawls/demo)")
    add("--web-pages", type=int, default=2000, metavar="N", help="the size of the web (default 2000)")
    add("--sites", type=int, default=8, metavar="N", help="its sites (default 8)")
    add("--words", type=int, default=300, metavar="N", help="words on a page (default 300)")
    add("--share", type=float, default=0.2, metavar="X", help="the share of pages on the topic (default 0.2)")
    add("--topic-words", metavar="WORDS", help="comma-separated; the first eight are keywords")
    add("--other-words", metavar="WORDS", help="comma-separated words of the other pages")
    add("--seed", type=int, default=0, metavar="N", help="another number gives another web")

    add = command("crawl", "collect the pages on a topic", _of_the_spider(*ARGUMENTS), _settings).add_argument
    add("subject", nargs="?", metavar="TOPIC", help="the same as --topic")
    add("--serve", action="store_true", help="open the console too, as `focused serve` does")
    add("-a", dest="more", **_REPEATED, metavar="NAME=VALUE", help="an argument, as in `scrapy crawl`")
    add("-o", "--output", **_REPEATED, metavar="FILE", help="append items to a feed")
    add("-O", "--overwrite-output", **_REPEATED, metavar="FILE", help="write a feed")

    add = command("recrawl", "revisit a crawl's pages and follow what is new", _crawl, _settings).add_argument
    add("--pages", metavar="N", help="the budget for new pages, each round (default 1000)")
    add("--minutes", metavar="N", help="a time limit")
    add("--seeds", help="seeds that hold passwords, which a crawl doesn't store")
    add("--watch", action="store_true", help="keep going, and visit often what changes often")
    add("--every", default="10", metavar="MINUTES", help="with --watch, the shortest time between visits (default 10)")

    command("assets", "fetch the images and style sheets of a crawl's kept pages", _crawl, _settings)


def _reading(command: Commands) -> None:
    add = command("status", "say how a crawl is doing", _crawl).add_argument
    add("--json", dest="as_json", action="store_true", help="print one JSON object")

    add = command("explain", "say why an address was fetched, kept or dropped", _crawl).add_argument
    add("url", metavar="URL", help="the address to explain")

    add = command("search", "search a crawl's pages", _crawl, _filters).add_argument
    add("query", nargs="+", metavar="QUERY", help="plain words; none of them is an operator")
    add("-n", "--limit", default="10", metavar="N", help="the most pages to show (default 10)")
    add("--json", dest="as_json", action="store_true", help="print one JSON object for each page, one to a line")

    add = command("export", "write a crawl's pages in another format", _crawl, _filters).add_argument
    formats = "jsonl, csv, parquet, xml, markdown, chunks, seeds, links, warc or wacz"
    add("--format", metavar="NAME", help=f"{formats} (default: by the ending of --out)")
    add("--out", default="-", metavar="PATH", help="a file or s3:// address, a folder for markdown, or - for stdout")
    add("--since", metavar="TIME", help="only what is new, changed or gone since the export that printed this value")
    add("--chunk-words", metavar="N", help="the most words in a chunk (default 300)")
    add("--json", dest="as_json", action="store_true", help="print the counts and the next --since as a JSON object")


def _correcting(command: Commands) -> None:
    add = command("serve", "watch, correct and steer a crawl in the browser", _crawl).add_argument
    add("--port", default="0", metavar="N", help="the port on 127.0.0.1 (default: a free one)")

    add = command("review", "correct the verdicts that the scorer is least sure of", _crawl).add_argument
    add("--count", default="30", metavar="N", help="how many pages to show (default 30)")
    add("--list", dest="only_list", action="store_true", help="print the pages as JSON Lines, and ask nothing")
    add("--answers", type=Path, metavar="FILE", help="a table of address and yes or no")
    add("--yes", **_REPEATED, metavar="URL", help="keep this page")
    add("--no", **_REPEATED, metavar="URL", help="drop this page")

    add = command("add", "add seeds to a crawl, or block or remove a site", _crawl).add_argument
    add("seeds", nargs="*", metavar="SEEDS", help="addresses or seed files")
    add("--seeds", dest="more_seeds", **_REPEATED, help=SUPPRESS)
    add("--block", **_REPEATED, metavar="SITE", help="fetch no more from a domain or host:port")
    add("--remove", action="store_true", help="with --block, take its pages out of the collection too")
    add("--unblock", **_REPEATED, metavar="SITE", help="undo a block and a removal")

    titles = _of_the_spider("title", "description", "operator")
    add = command("report", "rebuild a crawl's pages.jsonl, clusters.json and report.html", _crawl, titles).add_argument
    add("--clustering", metavar="OPTIONS", help="cluster in another way, as with T=auto,beta=0.8")


def _sources(command: Commands) -> None:
    topic = _of_the_spider("keywords", "places", "since", "until")
    add = command("seeds", "ask search services for seeds", topic).add_argument
    add("topic", nargs="?", help=ARGUMENTS["topic"].help)
    add("--search", **_REPEATED, metavar="SERVICE", help="the address of a SearXNG, MediaWiki or OpenSearch service")
    add("--wayback", **_REPEATED, metavar="ARCHIVE", help="a web archive's replay prefix, to list --site from")
    add("--site", metavar="DOMAIN", help="the site whose captured addresses to list")
    add("--out", type=Path, metavar="FILE", help="the seed file to write (default: standard output)")
    add("--count", default="30", metavar="N", help="the most seeds to write (default 30)")
    add("--delay", default="1", metavar="SECONDS", help="the pause between requests (default 1)")
    add("--user-agent", default="", metavar="TEXT", help="the User-Agent to send (default: focused and its version)")

    add = command("train", "train a scorer from examples", _stemmer).add_argument
    layouts = "positive/ and negative/, with a folder per topic, or with html_files.txt and labels.txt"
    add("source", type=Path, metavar="SOURCE", help=f"a crawl; archives; positives alone; or a folder with {layouts}")
    add("--out", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--labels", type=Path, metavar="FILE", help="a table of address and label; unlisted pages are not used")
    add("--positive", **_REPEATED, metavar="LABEL", help=f"{_POSITIVE} (default: each label is a topic)")
    add("--keywords", metavar="WORDS", help="label the pages by these comma-separated keywords")
    add("--topic", metavar="TOPIC", help="label the pages by the keywords of this topic or topic file")
    add("-k", "--k", type=int, metavar="N", help="how many distinct keywords make a page relevant (default 5)")
    scorers = "svm, logistic, naive_bayes, knn, forest, centres, cosine or dictionary"
    add("--scorer", metavar="NAME", help=f"{scorers} (default: the best in cross-validation)")
    add("--kernel", choices=("linear", "rbf"), default="linear", help="the SVM's kernel (default linear)")
    add("--features", default="auto", metavar="N", help="how many terms chi-square keeps, or all")
    add("--dictionary", type=Path, metavar="FILE", help="also write the grown dictionary, as a topic file")
    add("--json", dest="as_json", action="store_true", help="print the report as one JSON object")

    topic = _of_the_spider("topic", "keywords", "about", "unwanted", "required", "places", "since", "until")
    add = command("classify", "judge pages without crawling", topic, _stemmer).add_argument
    add("source", type=Path, metavar="SOURCE", help="a crawl's folder, archives, a folder of pages, or one page")
    add("--model", type=Path, metavar="MODEL", help=ARGUMENTS["model"].help)
    add("--scorer", metavar="NAME", help="a scorer's name or import path (default: the model's, or cosine)")
    add("--semantic", metavar="MODEL", help="also use this sentence-embedding model; needs the semantic extra")
    add("--keep-lists", action="store_true", help="also keep tag pages, indexes and other lists of pages")
    add("--kept", action="store_true", help="list only the pages that are on a topic")
    add("--out", type=Path, metavar="FILE", help="write the JSON lines here, and not to standard output")

    add = command("cluster", "sort pages into clusters", _stemmer).add_argument
    add("source", type=Path, metavar="SOURCE", help="a crawl's folder (its kept pages), archives, or a folder of pages")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for clusters.json")
    add("--method", metavar="NAME", help="refined (the default) or plain")
    add("-T", "--terms", dest="T", metavar="N", help="terms per page, or auto (default 100; 30 for plain)")
    add("-c", "--c", metavar="C", help="the weight of a term that both pages hold, 0 to below 1 (default 0.5)")
    add("--alpha", help="how fast similarity falls with distance (default 0.5)")
    add("--beta", help="the similarity above which a page joins a centre; higher gives more clusters (default auto)")
    only = "use only these comma-separated words; without any, each topic's 200 weightiest terms"
    add("--dictionary", nargs="?", const=True, metavar="WORDS", help=only)
    add("--matrix", action="store_true", help="also save the distance matrix, as distances-N.npy")


def _evaluating(command: Commands) -> None:
    topic = _of_the_spider("topic", "keywords")
    add = command("evaluate", "compare strategies and scorers on a labelled archive", topic).add_argument
    add("archives", type=Path, nargs="+", metavar="ARCHIVE", help="WARC, ARC or WACZ files, or folders of them")
    add("--labels", type=Path, required=True, metavar="FILE", help="a table of address and label")
    add("--positive", **_REPEATED, metavar="LABEL", help=f"{_POSITIVE} (not needed with yes and no)")
    add("--seeds", metavar="SEEDS", help="a file or comma-separated addresses (default: the best-matching pages)")
    add("--strategies", nargs="+", default=[], metavar="NAME", help="names or import paths (default: all built in)")
    add("--scorers", nargs="+", default=[], metavar="NAME", help="names or import paths (default cosine)")
    add("--model", dest="models", type=Path, **_REPEATED, metavar="FILE", help="a model to compare; repeatable")
    add("--pages", metavar="N", help="each crawl's budget (default: twice the relevant pages)")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for harvest.csv, curves.csv and harvest.svg")
