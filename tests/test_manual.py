"""The manual's examples run as they are written, and its links and its list of options are current.

A fenced `sh` or `python` block is run, unless its first line names a file to save it as. An indented command needs a
service that the tests don't have, so only its options are checked.
"""

import csv
import gzip
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from focused import cli
from focused.generated_web import GeneratedWeb
from tests.harness import FARMING, ROOT, Reply, Web, kept, page, records, served

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
NEWS, COOKING = "http://news.example/", "http://cooking.example/"
RECIPE = ["recipe", "oven", "ingredients", "flour", "butter", "dough"]
RECIPES = {"bread": RECIPE, "scones": RECIPE, "porridge": ["oats", "milk", "honey"]}


def read(path):
    return path.read_text(encoding="utf-8")


def lines(path):
    return [json.loads(line) for line in read(path).splitlines()]


def follow(name, folder, web, replacing=("", "")):
    """Does what the page shows, with `web` as the only network. Gives what that printed."""
    script = []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", read(DOCS / name), re.DOTALL | re.MULTILINE):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            (folder / file[1]).write_text(code, encoding="utf-8")
        else:
            script.append({"sh": code, "python": f"python - <<'END'\n{code}END\n"}[language])
    env = web.environment() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-ec", "".join(script).replace(*replacing)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    folder, nothing = tmp_path_factory.mktemp("tutorial"), Web()
    output = follow("tutorial.md", folder, nothing)
    nothing.close()
    assert not nothing.asked
    return folder, output


@pytest.fixture
def folder(tutorial, tmp_path):
    """The folder as the tutorial leaves it."""
    return shutil.copytree(tutorial[0], tmp_path / "tutorial")


@pytest.fixture
def web(serve):
    """The two sites that the guides name. They have dates, images and schema.org data, unlike the generated web."""

    def story(name, words, more=""):
        head = '<meta property="article:published_time" content="2013-06-06">'
        return page(name, words, head=head).replace("<article>", f"<article>{more}")

    def recipe(name, words):
        head = f'<script type="application/ld+json">{json.dumps({"@type": "Recipe", "name": name})}</script>'
        head += '<link rel="license" href="https://creativecommons.org/licenses/by/4.0/">' * (name == "bread")
        return page(name, words, head=head, extra=f'<span class="cook-time">{len(name)} minutes</span>')

    flood = ["flood", "levee", "evacuation", "Dresden", "Elbe", "water", "rescue"]
    stories = {
        f"{NEWS}levee": story("levee", flood, '<img src="/levee.png">'),
        f"{NEWS}night": story("night", flood),
        f"{NEWS}flood-insurance": story("insurance", ["flood", "levee", "policy", "premium", "insurer", "quote"]),
        f"{NEWS}sandbags": story("sandbags", ["sand", "shovel", "volunteer"]),
        f"{NEWS}farms": story("farms", FARMING),
    }
    recipes = {f"{COOKING}{name}": recipe(name, words) for name, words in RECIPES.items()}
    others = {
        NEWS: page("home", flood, [*stories, ("http://elsewhere.example/", "flood levee")]),
        f"{NEWS}levee.png": Reply(b"\x89PNG\r\n\x1a\n", headers={"Content-Type": "image/png"}),
        COOKING: page("home", RECIPE, [*recipes, "/farms"]),
        f"{COOKING}farms": page("farms", FARMING),
    }
    return serve(stories | recipes | others)


def test_the_tutorial(tutorial):
    folder, output = tutorial
    assert "80 of 80 pages spent" in output and "Terms for it" in output
    with (folder / "music.csv").open(encoding="utf-8-sig", newline="") as table:
        exported = {row["url"] for row in csv.DictReader(table)}
    assert exported == kept(folder / "music") and len(exported) > 20
    assert read(folder / "kept.txt").split()[-1] not in exported


def test_the_archivists_guide(web, tmp_path):
    assert "Took 2 answers" in follow("archivist.md", tmp_path, web)
    first, again = tmp_path / "flood", tmp_path / "flood-again"
    assert kept(first) == kept(again) == {NEWS, f"{NEWS}levee", f"{NEWS}night", f"{NEWS}sandbags"}
    assert not any("elsewhere" in url for url in web.asked)
    assert served(web.log).count(f"{NEWS}night") == 3
    with zipfile.ZipFile(tmp_path / "flood.wacz") as wacz:
        manifest = json.loads(wacz.read("metadata/manifest.json"))
        assert b"levee.png" in wacz.read("indexes/index.cdx")
        resources = json.loads(wacz.read("datapackage.json"))["resources"]
        assert "metadata/manifest.json" in [it["path"] for it in resources]
    assert manifest == json.loads(read(first / "manifest.json"))
    assert manifest["answers"] == {f"{NEWS}flood-insurance": False, f"{NEWS}sandbags": True}
    assert [manifest["topics"][0][name] for name in ("places", "since")] == [["Dresden"], "2013-06-01"]
    assert [manifest["runs"][0][name] for name in ("fetched", "finish_reason")] == [6, "finished"]
    assert json.loads(read(again / "manifest.json")) | {"runs": None} == manifest | {"runs": None}


def test_the_corpus_builders_guide(web, tmp_path):
    # By the time of the recrawl, this page is gone.
    scones = iter([web.pages[f"{COOKING}scones"]])
    web.pages[f"{COOKING}scones"] = lambda _: next(scones, None)

    assert f"{COOKING}bread 5 minutes" in follow("corpus.md", tmp_path, web)
    exported = map(json.loads, gzip.decompress((tmp_path / "recipes.jsonl.gz").read_bytes()).splitlines())
    assert {it["url"]: (it["structured"][0]["name"], it["time"]) for it in exported} == {
        f"{COOKING}{name}": (name, f"{len(name)} minutes") for name in RECIPES
    }
    assert re.findall(r"http://cooking\.example/\w+", read(tmp_path / "open.csv")) == [f"{COOKING}bread"]
    chunks, changes = lines(tmp_path / "all.jsonl"), lines(tmp_path / "changes.jsonl")
    gone = {it["id"] for it in changes if it["status"] == "gone"}
    assert {it["url"] for it in chunks if not gone & {it["id"], it["page_id"]}} == kept(tmp_path / "recipes")
    assert kept(tmp_path / "recipes") == {f"{COOKING}bread", f"{COOKING}porridge"}


def test_the_scrapy_engineers_guide(folder, web):
    follow("extending.md", folder, web)
    headlines = sorted(it["headline"] for it in lines(folder / "headlines.jsonl"))
    assert headlines == sorted(it["title"] for it in records(folder / "news")) != []
    assert min(record["mentions"] for record in records(folder / "violins")) == 2
    assert max(record["depth"] for record in records(folder / "steered")) > 0


def test_the_page_on_options(folder, web):
    follow("options.md", folder, web)
    runs = json.loads(read(folder / "few/manifest.json"))["runs"]
    assert [run["fetched"] for run in runs] == [10, 0]


def test_the_page_on_topics(folder, web):
    follow("topics.md", folder, web)
    assert {it["topic"] for it in lines(folder / "strings.jsonl")} == {"strings"}


def test_the_page_on_crawling(folder, web):
    follow("crawling.md", folder, web)
    assert {it["url"] for it in lines(folder / "items.jsonl")} == kept(folder / "music")


def test_the_page_on_scoring(folder, web):
    follow("scoring.md", folder, web)
    assert {it["score"] for it in records(folder / "shares")} == {0.5, 1}


def test_the_page_on_documents(folder, web):
    follow("documents.md", folder, web)
    chosen = records(folder / "chosen")
    assert chosen and all(it["headline"] == it["title"] and not it["text"].startswith(it["title"]) for it in chosen)


def test_the_page_on_commands(folder, web):
    assert json.loads(follow("commands.md", folder, web).splitlines()[0])["pages"] == 80
    assert len(json.loads(read(folder / "clustered/clusters.json"))["clusters"]) > 1
    assert {it["kept"] for it in lines(folder / "judged.jsonl")} == {True, False}


def test_the_page_on_python(web, tmp_path):
    first, *others = follow("python.md", tmp_path, web).splitlines()
    assert GeneratedWeb().is_relevant(first) and others == ["[1 0]"]
    assert (tmp_path / "music.model").is_file()


def test_the_page_on_formats(folder, web):
    follow("formats.md", folder, web)
    exported = list(map(json.loads, gzip.decompress((folder / "music.jsonl.gz").read_bytes()).splitlines()))
    assert len(list((folder / "notes").iterdir())) == sum(it["score"] >= 0.8 for it in exported) > 0
    assert [name for name in exported[0] if f"`{name}`" not in read(DOCS / "formats.md")] == []


def test_the_page_on_limits(web, tmp_path):
    follow("limits.md", tmp_path, web)
    [headers] = [hit.headers for hit in web.log if hit.url == NEWS]
    assert headers["Authorization"] == "Bearer TOKEN" and headers["User-Agent"].startswith("citylibrary")


def test_the_page_on_deployment(web, postgres, tmp_path):
    follow("deployment.md", tmp_path, web, ("postgresql://crawler@localhost/crawls", shlex.quote(postgres.address)))
    assert f"{NEWS}levee" in kept(tmp_path / "worker") and (tmp_path / "worker/store.json").is_file()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_commands_that_are_not_run_have_real_options(path, capsys):
    for command in re.findall(r"^    focused ((?:.*\\\n)*.*)", read(path), re.MULTILINE):
        name, *words = shlex.split(command)
        with pytest.raises(SystemExit):
            cli.main([name, "--help"])
        assert {word for word in words if word.startswith("--")} <= {*re.findall(r"--[\w-]+", capsys.readouterr().out)}


def test_every_command_and_its_options_are_in_the_reference(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            cli.main([*command, "--help"])
        return capsys.readouterr().out

    reference = read(DOCS / "commands.md")
    known = {*re.findall(r"(?<![\w-])--?([\w-]+)", reference), "help"}
    known |= {name.replace("_", "-") for name in re.findall(r"`(\w+)`", read(DOCS / "options.md"))}
    commands = re.findall(r"^    (\w+) ", help_of(), re.MULTILINE)
    assert "crawl" in commands
    for name in commands:
        assert f"`focused {name}" in reference
        assert {*re.findall(r"--(\w[\w-]*)", help_of(name))} - known == set(), name


def test_the_list_of_options_is_current():
    regenerated, text = runpy.run_path(str(DOCS / "generate.py"))["regenerated"], read(DOCS / "options.md")
    assert text == regenerated(text), "Run `python docs/generate.py`."


def test_links_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.+)", read(path), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [(path.parent, link, path) for path in PAGES for link in re.findall(r"\]\(([^):]+)\)", read(path))]
    for path in ROOT.glob("focused/**/*.py"):
        links += [(ROOT, link, path) for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", read(path))]
    for base, link, source in links:
        name, _, anchor = link.partition("#")
        target = base / name if name else source
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{source.name} links to {link}"
