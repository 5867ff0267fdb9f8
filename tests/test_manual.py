"""The examples of the manual run as they are written."""

import gzip
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.harness import FARMING, ROOT, Reply, environment, kept, page, records, run, served


def follow(name, folder, env=None):
    """Saves the page's Python files under the names that it gives them, and runs its `focused` commands."""
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    for file, code in re.findall(r"Save this as\s`(\w+\.py)`:\n\n```python\n(.*?)```", text, re.DOTALL):
        (folder / file).write_text(code)
    commands = re.findall(r"^    ((?:PYTHONPATH=\. )?focused (?:.*\\\n)*.*)", text, re.MULTILINE)
    env = (env or environment()) | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "\n".join(commands).replace("PYTHONPATH=.", "PYTHONPATH=.:$PYTHONPATH")
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_the_tutorial(tmp_path):
    output = follow("tutorial.md", tmp_path)
    assert "120 of 120 pages spent" in output and "Terms for it" in output
    assert len(list((tmp_path / "music-pages").iterdir())) == len(kept(tmp_path / "music")) > 20
    assert (tmp_path / "music.csv").stat().st_size


def test_the_page_on_extending(tmp_path):
    follow("extending.md", tmp_path)
    assert min(record["mentions"] for record in records(tmp_path / "violins")) == 2
    assert kept(tmp_path / "in-text") and kept(tmp_path / "near")
    assert json.loads(run("focused", "status", tmp_path / "near", "--json").stdout)["pages"] == 60


def test_an_event_is_collected_corrected_handed_over_and_repeated(serve, tmp_path):
    def story(name, words, more=""):
        head = '<meta property="article:published_time" content="2013-06-06">'
        return page(name, words, head=head).replace("<article>", f"<article>{more}")

    site, flood = "http://news.example/", ["flood", "levee", "evacuation", "Dresden", "Elbe", "water", "rescue"]
    stories = {f"{site}{name}": story(name, flood) for name in ("levee", "night")}
    stories[f"{site}flood-insurance"] = story("insurance", ["flood", "levee", "policy", "premium", "insurer", "quote"])
    stories[f"{site}levee"] = story("levee", flood, '<img src="/levee.png">')
    stories |= {
        f"{site}sandbags": story("sandbags", ["sand", "shovel", "volunteer"]),
        f"{site}farms": story("farms", FARMING),
    }
    web = serve(stories | {f"{site}levee.png": Reply(b"\x89PNG\r\n\x1a\n", headers={"Content-Type": "image/png"})})
    web.pages[site] = page("home", flood, [*stories, ("http://elsewhere.example/", "flood levee")])

    assert "Took 2 answers" in follow("archivist.md", tmp_path, web.environment())
    first, again = tmp_path / "flood", tmp_path / "flood-again"
    assert kept(first) == kept(again) == {site, f"{site}levee", f"{site}night", f"{site}sandbags"}
    assert not any("elsewhere" in url for url in web.asked)
    assert served(web.log).count(f"{site}night") == 2
    with zipfile.ZipFile(tmp_path / "flood.wacz") as wacz:
        manifest = json.loads(wacz.read("metadata/manifest.json"))
        assert b"levee.png" in wacz.read("indexes/index.cdx")
        resources = json.loads(wacz.read("datapackage.json"))["resources"]
        assert "metadata/manifest.json" in [it["path"] for it in resources]
    assert manifest == json.loads((first / "manifest.json").read_text())
    assert manifest["answers"] == {f"{site}flood-insurance": False, f"{site}sandbags": True}
    assert [manifest["topics"][0][name] for name in ("places", "since")] == [["Dresden"], "2013-06-01"]
    assert [(it["fetched"], it["finish_reason"]) for it in manifest["runs"]] == [(6, "finished")]
    assert json.loads((again / "manifest.json").read_text()) | {"runs": None} == manifest | {"runs": None}


def test_a_corpus_with_structured_fields_is_corrected_and_exported_from_python(serve, tmp_path):
    def recipe(name, words):
        head = f'<script type="application/ld+json">{json.dumps({"@type": "Recipe", "name": name})}</script>'
        return page(name, words, head=head, extra=f'<span class="cook-time">{len(name)} minutes</span>')

    site, cooking = "http://cooking.example/", ["recipe", "oven", "ingredients", "flour", "butter", "dough"]
    recipes = {"bread": cooking, "scones": cooking, "porridge": ["oats", "milk", "honey"]}
    web = serve({f"{site}{name}": recipe(name, words) for name, words in recipes.items()})
    web.pages |= {site: page("home", cooking, [*web.pages, "/farms"]), f"{site}farms": page("farms", FARMING)}
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "corpus.py").write_text(code)

    assert site in run("corpus", cwd=tmp_path, env=web.environment()).stdout
    exported = map(json.loads, gzip.decompress((tmp_path / "recipes.jsonl.gz").read_bytes()).splitlines())
    assert {it["url"]: (it["structured"][0]["name"], it["time"]) for it in exported} == {
        f"{site}{name}": (name, f"{len(name)} minutes") for name in recipes
    }
