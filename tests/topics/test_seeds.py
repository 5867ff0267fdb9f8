import csv
import io
import json
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from focused.documents import normalise
from focused.errors import InputError
from focused.topics import read_seeds, read_text, resolve_topics

A, B = "https://a.example/one", "http://b.example/two?x=1&copy=2"
seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="seeds.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# mine\r\n\r\n  {A}  \r\n{B} # good, new\r\n{A}#top\r\n",
        f"{A}\r{B}\r",
        f"URL\n{A}\nb.example/two?x=1&copy=2\n",
        f"{A},{B}\n",
        f"{A}, {B}\n",
        f"{A},\n{B},\n",
        f'"{A}"\n<{B}>\n',
        f"1. {A}\n2. {B}\n",
        f"- [One, Amazon.com]({A})\n- [Two]({B})\n",
        f"{A} All about Node.js\nSecond: {B}\n",
        f"{A}\tOne\n{B}\tTwo\n",
        f"{A},Page one\n{B},Two\n",
        f"One;{A}\nTwo;{B}\n",
        f"My seeds;;\n;;\nName;Seed URL;Source\nOne, two;{A};http://c.example/\n;;\nTwo;{B};http://d.example/\n",
        f"Exported from https://c.example/\n\nTitle,Link\nOne,{A}\nTwo,{B}\n",
        f"sep=;\nurl;note\n{A};a\n{B};b\n",
        f'url,note\n{A},"first\nhttp://c.example/"\n{B},x\n',
        f'url,note\n{A},"stray\n{B},x\n',
        f'title,url\n#1 blog,{A}\n# a remark\n"#JazzDay, 2024",{B}\n',
        f"#1;{A}\n#2;{B}\n",
        f"# title,url\nOne,{A}\n// Two,{B}\n",
        f"url,note\n#http://c.example/,old\n{A},a\n{B},b\n",
        f"# see also, http://c.example/\n{A} One\n{B} Two\n",
        f'url,note\n{A},"' + "# long;\nhttp://c.example/\n" * 9000 + f'"\n{B},x\n',
        f"#,url\n1,{A}\n2,{B}\n",
        f"Τίτλος\tΔιεύθυνση\nένα\t{A}\nδύο\t{B}\n",
        f"| Site | URL |\n|---|---|\n| One | {A} |\n| Two | {B} |\n",
        f"Domain,URL\na.example,{A}\nb.example,{B}\n",
        f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF="place:x">x</A><A HREF="{A}">1</A><A HREF="{B}">2</A>',
        f'<opml><outline xmlUrl="{A}"/><outline xmlUrl="{B.replace("&", "&amp;")}"/></opml>',
    ],
    ids=lambda text: text[:40],
)
def test_layouts_give_the_same_seeds_and_no_warning(saved, caplog, text):
    assert read_seeds(saved(text)) == [A, B]
    assert caplog.messages == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(saved, encoding):
    assert read_seeds(saved("http://a.example/café\n".encode(encoding))) == ["http://a.example/caf%C3%A9"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("μουσική, τραγούδι, ορχήστρα, συνθέτης", "cp1253"),
        ("музыка, песня, оркестр, композитор", "cp1251"),
        ("音楽, 作曲家, オーケストラ, うた", "cp932"),
        ("año", "cp1252"),
        ("società", "cp1252"),
        ("音乐, 作曲家, 管弦乐队", "gb18030"),
        ("théâtre, Größe, “año”", "cp1252"),
    ],
)
def test_windows_code_pages(saved, caplog, words, encoding):
    assert read_text(saved(f'keywords = "{words}"'.encode(encoding))) == f'keywords = "{words}"'
    assert "is a guess" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_long_file_with_its_first_accent_at_the_end(saved, encoding):
    text = f"{A}\n" * 12_000 + "http://a.example/théâtre\n"
    assert read_text(saved(text.encode(encoding))) == text


def test_a_bad_line_is_reported_with_its_number_and_the_rest_run(saved, caplog):
    path = saved(f"{A}\n\nhtp://c.example/\nsee above\nhttp://\n{B}\n")
    assert read_seeds(path) == [A, B]
    assert [message.split(": ")[0] for message in caplog.messages] == [f"{path}, line {n}" for n in (3, 4, 5)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("example.org", ["http://example.org/"]),
        ("a.org,www.b.co.uk/x, localhost:8000", ["http://a.org/", "http://www.b.co.uk/x", "http://localhost:8000/"]),
        (f"{A},{B},", [A, B]),
        (f"{A} {B}", [A, B]),
        (f"{A},b.org", [A, "http://b.org/"]),
        (f"http://a.org/0,1518,druck,00.html,{A}", ["http://a.org/0,1518,druck,00.html", A]),
        ("http://a.org/wiki/Washington,_D.C.", ["http://a.org/wiki/Washington,_D.C."]),
        ("http://a.org/@52.1,4.3,15z", ["http://a.org/@52.1,4.3,15z"]),
        ("http://a.org/?sites=b.com,c.com", ["http://a.org/?sites=b.com,c.com"]),
        ("http://a.org/a,", ["http://a.org/a"]),
        ("a.org/Ko\u0308ln, a.org/o%CC%88", ["http://a.org/K%C3%B6ln", "http://a.org/o%CC%88"]),
        ("bücher.de", ["http://xn--bcher-kva.de/"]),
        ([A, "http://a.org/x,b.org"], [A, "http://a.org/x,b.org"]),
        ("", []),
    ],
)
def test_typed_lists(typed, expected):
    assert read_seeds(typed) == expected


def test_commas_and_spaces_inside_a_listed_address_stay(saved):
    addresses = ["http://a.org/0,1,2.html", "http://a.org/0,3,4.html"]
    assert read_seeds(saved("\n".join(addresses))) == addresses
    assert read_seeds(saved("url\n" + "\n".join(addresses), "one-column.csv")) == addresses
    assert read_seeds(saved("http://a.org/annual report.pdf")) == ["http://a.org/annual%20report.pdf"]


def test_files_and_addresses_mix(saved):
    assert read_seeds(f"{saved(A)},{B}") == read_seeds([saved(A), B]) == [A, B]


@pytest.mark.parametrize(
    "name", ["seeds.txt", "seeds", "lists/a.csv", "seeds.md", "my seeds.txt", r"C:\a\b.txt", "x" * 999]
)
def test_a_missing_file_is_not_taken_for_an_address(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"no such file"):
        read_seeds(name)


def test_a_near_name_is_offered(saved):
    with pytest.raises(InputError, match=r"Did you mean .*seeds\.txt"):
        read_seeds(str(saved(A).with_name("Seed.txt")))


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no address"), ("# none\n", "no address"), ("hello\n", "line 1"), (b"PK\x03\x04", "plain text or CSV")],
)
def test_a_file_without_seeds_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_seeds(saved(content))


def test_credentials_are_kept_apart():
    typed = "https://me:p%40ss,word@a.example/one,you:secret@b.example:8080"
    assert read_seeds(typed) == [A, "http://b.example:8080/"]
    assert resolve_topics(keywords="a", seeds=typed)[0].credentials == {
        "https://a.example": ("me", "p@ss,word"),
        "http://b.example:8080": ("you", "secret"),
    }


@pytest.mark.parametrize(
    "bad",
    [
        "ftp://me:hunter2@c.example/",
        "http://me:hunter2/x@c.example/",
        "http://me:hunter2,x@c.example:port/",
        "ftp://me:hunter2,x,hunter2@c.example/",
        "me:hunter2@nowhere",
        "http://me:hunter2 hunter2@[/",
    ],
)
def test_no_message_shows_a_password(saved, caplog, bad):
    assert read_seeds(saved(f"{A}\n{bad}\n")) == read_seeds(f"{A},{bad}") == [A]
    with pytest.raises(InputError) as error:
        read_seeds(saved(bad, "seeds.csv"))
    assert caplog.messages
    assert "hunter2" not in caplog.text + str(error.value)


@pytest.mark.parametrize(
    ("name", "count"),
    [("ache.seeds", 362), ("archive-it-seed-report.csv", 104), ("chromium_nested.htm", 18), ("firefox_nested.htm", 21)],
)
def test_real_lists(shared, caplog, name, count):
    assert len(read_seeds(shared / "samples" / "seeds" / name)) == count
    assert caplog.messages == []


addresses = st.lists(
    st.builds(
        "{}://{}.org/{}".format,
        st.sampled_from(["http", "https"]),
        st.text("abc", min_size=1, max_size=3),
        st.from_regex(r"[a-z0-9]{1,4}([,;/_][a-z0-9]{1,4}){0,3}", fullmatch=True),
    ),
    min_size=1,
    max_size=6,
    unique=True,
)


@seeded
@given(addresses, st.sampled_from(["\n", "\r\n", "\n\n", "\n# note\n"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_any_list_comes_back_from_a_file_or_an_argument(saved, urls, between, encoding):
    assert read_seeds(saved(between.join(urls).encode(encoding))) == urls
    assert read_seeds(",".join(urls)) == urls


@seeded
@given(addresses, st.sampled_from(",;\t|"), st.integers(0, 2), st.text('ab ,;"\n', max_size=6), st.booleans())
def test_any_table_comes_back(saved, urls, separator, column, note, titled):
    out = io.StringIO()
    rows = [["Name", "Note"], *([note, "x"] for _ in urls)]
    for row, cell in zip(rows, ["URL", *urls], strict=True):
        row.insert(column, cell)
    csv.writer(out, delimiter=separator).writerows([["My seeds", "", ""], []] * titled + rows)
    assert read_seeds(saved(out.getvalue(), "seeds.csv")) == urls


pieces = st.sampled_from([A, "http://", "a.org", "url", "<a href=", "<![", "<!--", *',;\t|"\n #@:/[]()<\x00é'])


@seeded
@given(st.one_of(st.binary(max_size=60), st.lists(pieces, max_size=15).map("".join)))
def test_anything_gives_normal_addresses_or_a_message(saved, content):
    for source in [saved(content), *([content] if isinstance(content, str) else [])]:
        try:
            seeds = read_seeds(source)
        except InputError:
            continue
        assert [normalise(seed) for seed in seeds] == seeds == list(dict.fromkeys(seeds))


@pytest.mark.parametrize(
    "write", [json.dumps, partial(json.dumps, indent=1), repr, lambda it: json.dumps(it).replace("/", r"\/")]
)
def test_a_list_as_json_or_python_writes_it(tmp_path, caplog, write):
    text = write(["http://a.example/1,2", "http://b.example/größe"])
    (tmp_path / "seeds.json").write_text(text, encoding="utf-8")
    expected = ["http://a.example/1,2", "http://b.example/gr%C3%B6%C3%9Fe"]
    assert read_seeds(tmp_path / "seeds.json") == read_seeds(text) == expected
    assert caplog.messages == []
