import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from focused.collection.cutting import cut
from focused.store import Fate
from tests.collection.stores import HOSTILE

A, B = "http://site.test/a", "http://site.test/b"
CODE = "```python\n# no heading\ndef tune(string):\n\n    return string\n```"
TABLE = "| Note | Hz |\n|---|---|\n| G | 196 |\n| D | 294 |\n| A | 440 |"
PAGE = (
    f"# The *violin*\n\nOne two three. Four five.\n\n### Bow\n\n{CODE}\n\n## Strings\n\nSix.\n\n{TABLE}\n\n## Empty\n"
)


def test_chunks_follow_headings_and_keep_code_and_tables_whole():
    assert list(cut(PAGE, 21)) == [
        (("The violin",), "One two three. Four five."),
        (("The violin", "Bow"), CODE),
        (("The violin", "Strings"), "Six."),
        (("The violin", "Strings"), TABLE),
    ]


def test_what_does_not_fit_is_cut_where_it_hurts_least():
    def texts(markdown, words):
        return [chunk.text for chunk in cut(markdown, words)]

    assert texts("One two three. Four five.", 4) == ["One two three.", "Four five."]
    assert texts(TABLE, 16) == [TABLE.rpartition("\n")[0], "| Note | Hz |\n|---|---|\n| A | 440 |"]
    assert texts(CODE, 6) == ["```python\n# no heading\n```", "```python\ndef tune(string):\n\n    return string\n```"]
    assert texts("- one two three\n\n  ```\n  a b\n  c\n  ```\n- four", 6)[1] == "```\na b\nc\n```"
    assert texts("> ```\n> a b\n> c d\n> e f\n> ```", 6) == ["```\na b\nc d\n```", "```\ne f\n```"]
    assert texts("小提琴是乐器。它有四根弦。", 8) == ["小提琴是乐器。", "它有四根弦。"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["x", "x.", " ", " ", "\n", "\n\n", "\n- ", "\n```\n", "\n> ", "琴", "\xa0", TABLE])),
    st.integers(1, 30),
)
def test_no_chunk_is_too_long_and_no_word_is_lost(parts, words):
    source = "".join(parts)
    chunks = list(cut(source, words))
    # Code takes its two fences and a word, whatever the limit.
    assert all(0 < len(chunk.text.split()) <= max(words, 3 * chunk.text.startswith("```")) for chunk in chunks)
    if not any(chunk.headings for chunk in chunks) and not re.search(r"\n *- *(\n|$)", source):
        assert re.findall("x|琴", "".join(chunk.text for chunk in chunks)) == re.findall("x|琴", source)


@pytest.mark.parametrize("words", range(1, 14))
def test_code_stays_code_wherever_it_is_cut(words):
    code = "a <img src=x> b. c <img src=y>"
    source = f"One \\` two. `{code}` three。`琴<img src=z>琴`, `` `{code}` ``\n\n> - four\n>   ```\n>   {code}\n>   ```"
    html = "".join(MarkdownIt().render(chunk.text) for chunk in cut(source, words))
    assert (html.count("<img"), html.count("&lt;img")) == (0, 7)


@pytest.mark.parametrize(
    ("opening", "stays"),
    [
        ("On this page\n\n1. Bow\n   - Strings", False),
        ("1.1 Bow 3\n\n1.2 Strings 14", False),
        (f"## Contents\n\n- [The bow]({A}#bow)\n- [Next chapter]({B})", False),
        ("A violin has these two parts:\n\n- Bow\n- Strings", True),
        ("- Bow\n- Strings\n- Rosin", True),
        ("- [Bows \\[1\\]](#1)\n- [Strings \\[2\\]](#2)", False),
        ("- [Makers](http://else.test/a)\n- [Shops](http://else.test/b)", True),
    ],
)
def test_no_chunk_is_only_a_table_of_contents(opening, stays):
    chunks = cut(f"# Violins\n\n{opening}\n\n## Bow\n\nHair.\n\n## Strings\n\nGut.", 300, A)
    assert [chunk.text for chunk in chunks] == [opening] * stays + ["Hair.", "Gut."]


def test_ids_are_stable_and_since_tells_what_to_replace(focused, crawl):
    crawl.page(A, "Violins", "One two three.\nFour five six.\nFour five six.")
    crawl.page(B, HOSTILE[6], "Seven.")
    arguments = ["export", crawl.folder, "--format", "chunks", "--chunk-words", 3]
    first = focused(*arguments)
    chunks = first.records()
    assert len({chunk["id"] for chunk in chunks}) == len(chunks) == 4
    assert (chunks[0]["url"], chunks[0]["headings"], chunks[0]["text"]) == (A, ["Violins"], "One two three.")
    assert "\x1b" not in first.out
    crawl.page(A, "Violins", "A new start.\nOne two three.")
    crawl.page(B, fate=Fate.GONE)
    twice, again, new, gone = focused(*arguments, "--since", first.err.split()[-1]).records()
    assert [(it["id"], it["status"]) for it in (twice, again)] == [(it["id"], "gone") for it in chunks[1:3]]
    assert (new["page_id"], new["status"], new["text"]) == (chunks[0]["page_id"], "changed", "A new start.")
    assert (gone["id"], gone["page_id"], gone["status"]) == (*[chunks[3]["page_id"]] * 2, "gone")
    assert "at least 1" in focused(*arguments[:-1], 0, status=2).err
    assert "--format chunks" in focused("export", crawl.folder, "--chunk-words", 5, status=2).err


def test_copies_that_follow_at_their_own_pace_stay_whole(focused, crawl):
    chance, copies, since = random.Random(1), [{}, {}], [[], []]
    arguments = ["export", crawl.folder, "--format", "chunks", "--chunk-words", 2]
    for turn in range(30):
        text = "\n".join(f"Line {n}." for n in chance.sample(range(6), 4))
        crawl.page(chance.choice([A, B]), "Title", text, chance.choice([Fate.KEPT] * 4 + [Fate.GONE]))
        if turn == 20:
            (crawl.folder / "exports.sqlite").unlink()
        at = chance.random() < 0.3
        done = focused(*arguments, *since[at])
        since[at] = ["--since", done.err.split()[-1]]
        for line in done.records():
            if line["status"] == "gone":
                copies[at] = {id_: it for id_, it in copies[at].items() if line["id"] not in (id_, it[0])}
            else:
                assert line["id"] not in copies[at]
                copies[at][line["id"]] = line["page_id"], line["text"]
        assert copies[at] == {it["id"]: (it["page_id"], it["text"]) for it in focused(*arguments).records()}
