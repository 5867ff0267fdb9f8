import json
import random
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focused.cli import main
from focused.clustering import ClusterOptions, ClusterPage, _fit, _pages, cluster_pages
from focused.errors import InputError
from focused.store import Fate
from focused.text import Analyzer
from tests.clustering.subjects import COMMON, SUBJECTS, hosts, pages_on
from tests.collection.stores import Builder

METHODS = ["refined", "plain"]
PURE = [{"food"}, {"music"}, {"space"}]


def clusters_of(pages, **options):
    return cluster_pages(pages, ClusterOptions(**options))["clusters"]


def test_subjects_are_found_and_named_in_their_own_words():
    result = cluster_pages(pages_on())
    assert sorted(map(hosts, result["clusters"]), key=min) == PURE
    for cluster in result["clusters"]:
        words = cluster["label"].split(", ")
        assert len(words) == 3
        assert set(words) <= set(SUBJECTS[min(hosts(cluster))].split())
        assert (cluster["size"], cluster["pages"][0]) == (30, cluster["centre"])
    assert len({(cluster["x"], cluster["y"]) for cluster in result["clusters"]}) == 3
    [run] = result["runs"]
    assert run["validity"] == max(trial["validity"] for trial in run["trials"])
    assert 0 < run["beta"] < 1


def test_neither_order_nor_ready_made_counts_change_the_result():
    pages, analyzer = list(pages_on()), Analyzer()
    counted = [page._replace(counts=dict(sorted(analyzer.counts(page.text).items()))) for page in pages]
    random.Random(0).shuffle(counted)
    options = ClusterOptions(T=8)
    assert cluster_pages(counted, options, analyzer=analyzer) == cluster_pages(pages, options)


def test_topics_and_languages_are_apart():
    groups = [("a", "en"), ("a", "de"), ("b", "en")]
    clusters = clusters_of(page for topic, language in groups for page in pages_on(["music"], 5, topic, language))
    assert {(cluster["topic"], cluster["language"]) for cluster in clusters} == set(groups)
    assert all(f"/{c['topic']}{c['language']}" in url for c in clusters for url in c["pages"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("texts", "sizes"),
    [
        ([], []),
        (["violins"], [1]),
        (["", ""], [2]),
        (["violins", "comets"], [1, 1]),
        (["violins and cellos"] * 50, [50]),
        (["violins"] * 30 + ["comets"] * 20 + [""], [30, 20, 1]),
    ],
)
def test_few_and_identical_pages(texts, sizes, method):
    clusters = clusters_of((ClusterPage(str(n), "", text) for n, text in enumerate(texts)), method=method)
    assert [cluster["size"] for cluster in clusters] == sizes


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(["violin", "comet", "oven", "1984", "東京", "\ud800", "the"]), max_size=5)),
    st.sampled_from([{}, {"method": "plain"}, {"beta": 0.9}, {"alpha": 500}, {"T": 1, "c": 0}, {"dictionary": True}]),
)
def test_every_page_is_in_exactly_one_cluster(texts, options):
    pages = [ClusterPage(str(number), "", " ".join(words)) for number, words in enumerate(texts)]
    result = cluster_pages(pages, ClusterOptions(**options))
    json.dumps(result, allow_nan=False)
    assert sorted(url for cluster in result["clusters"] for url in cluster["pages"]) == sorted(p.url for p in pages)
    for cluster in result["clusters"]:
        assert cluster["label"]
        assert cluster["centre"] == cluster["pages"][0]
        assert 0 <= cluster["x"] <= 1
        assert 0 <= cluster["y"] <= 1


@pytest.mark.parametrize(("method", "beta"), [("refined", None), ("plain", 0.75)])
def test_pages_beyond_the_matrix_join_the_clusters_of_a_sample(monkeypatch, method, beta):
    monkeypatch.setitem(_fit.LARGEST_MATRIX, method, 90)
    result = cluster_pages(pages_on(each=200), ClusterOptions(method, beta=beta))
    assert sorted(map(hosts, result["clusters"]), key=min) == PURE
    assert (result["runs"][0]["sampled"], result["runs"][0]["pages"]) == (90, 600)


@pytest.mark.parametrize("options", [{}, {"dictionary": True}, {"method": "plain", "beta": 0.75}])
def test_pages_beyond_what_memory_holds_join_from_the_disk(monkeypatch, options):
    monkeypatch.setattr(_pages, "_SAMPLE", 90)
    monkeypatch.setattr(_pages, "_BLOCK", 70)
    pages = [page._replace(text=f"{page.text} own{n}word") for n, page in enumerate(pages_on(each=100))]
    result = cluster_pages(pages, ClusterOptions(**options))
    assert sorted(map(hosts, result["clusters"]), key=min) == PURE
    assert (result["runs"][0]["sampled"], result["runs"][0]["pages"]) == (90, 300)
    for cluster in result["clusters"]:
        assert (cluster["size"], len(set(cluster["pages"])), cluster["pages"][0]) == (100, 100, cluster["centre"])
        assert set(cluster["label"].split(", ")) <= set(SUBJECTS[min(hosts(cluster))].split())
    assert cluster_pages(pages[::-1] * 2, ClusterOptions(**options)) == result


def test_a_page_outside_the_sample_that_is_like_no_other(monkeypatch):
    monkeypatch.setattr(_pages, "_SAMPLE", 20)
    stray = ClusterPage("http://stray.example/", "Zebras", "", "", "en")
    last = clusters_of([*pages_on(each=40), stray])[-1]
    assert (last["label"], last["pages"], last["centre_title"]) == ("other pages", [stray.url], "Zebras")


def test_pages_like_no_other_are_gathered_last():
    strays = [ClusterPage(f"http://stray.example/{n}", "", f"zq{chr(98 + n)}x", "", "en") for n in range(6)]
    last = clusters_of([*pages_on(), *strays])[-1]
    assert (last["label"], last["size"], hosts(last)) == ("other pages", 6, {"stray"})


def test_small_related_subjects_stay_apart_beside_a_large_one():
    chance = random.Random(0)

    def page(subject, number):
        own = [f"{subject}w{chance.randrange(150)}x" for _ in range(30)]
        related = [f"{subject[0]}w{chance.randrange(150)}x" for _ in range(20)]
        return ClusterPage(f"http://{subject}.example/{number}", "", " ".join(own + related), "", "en")

    sizes = {"big": 300, "pa": 30, "pb": 30, "qa": 30, "qb": 30, "ra": 30, "rb": 30}
    clusters = clusters_of(page(subject, number) for subject, size in sizes.items() for number in range(size))
    assert sorted(map(hosts, clusters), key=min) == [{subject} for subject in sizes]


def test_one_subject_is_divided_into_a_handful_of_clusters():
    sizes = [cluster["size"] for cluster in clusters_of(pages_on(["music"], 120))]
    assert 4 <= len(sizes) <= 10
    assert max(sizes) < 80


def test_a_higher_beta_gives_more_clusters():
    assert len(clusters_of(pages_on(), beta=0.01)) < len(clusters_of(pages_on(), beta=0.95))


def test_a_dictionary_restricts_the_vectors():
    clusters = clusters_of(pages_on(), dictionary="Village, markets, window")
    assert {word for cluster in clusters for word in cluster["words"]} == {"village", "market", "window"}


def test_a_grown_dictionary_leaves_out_what_all_topics_share():
    def pages():
        for topic in "ab":
            for n in range(30):
                own = {f"{topic}{(7 * n + k) % 210}": 2 for k in range(30)}
                yield ClusterPage(f"{topic}{n}", "", f"{' '.join(own)} {COMMON}", topic, "en", own | {"peopl": 9})

    words = {word for cluster in clusters_of(pages(), dictionary=True, method="plain") for word in cluster["words"]}
    assert words
    assert "people" not in words


@pytest.mark.parametrize(
    "values",
    [{"T": 0}, {"T": "2.5"}, {"c": 1}, {"alpha": "nan"}, {"beta": 1}, {"method": "k"}, {"dictionary": [1]}, {"k": 3}],
)
def test_a_wrong_option_is_named(values):
    with pytest.raises(InputError, match=f"option '?{min(values)}"):
        ClusterOptions.from_mapping(values)


def test_options_may_be_text():
    given = {"t": "Auto", "C": "0.25", "beta": "auto", "method": "Plain", "dictionary": "false", "alpha": None}
    assert ClusterOptions.from_mapping(given) == ClusterOptions("plain", "auto", 0.25)


def test_the_command_clusters_a_folder_and_saves_the_matrix(tmp_path, capsys):
    for name, text in {"a": "violin violin cello", "b": "violin cello cello", "c": "comet"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    out = tmp_path / "out"
    arguments = ["cluster", str(tmp_path), "--out", str(out), "--method", "plain", "--beta", "0.8", "--matrix"]
    for _ in range(2):  # The second run finds the first one's files in its source.
        assert main(arguments) == 0
        assert "3 pages in 2 clusters" in capsys.readouterr().out
    [run] = json.loads((out / "clusters.json").read_text())["runs"]
    matrix = np.load(out / run["matrix"])
    assert 0 < matrix[0, 1] == matrix[1, 0] < 0.5
    assert matrix[2].tolist() == [1, 1, 0]
    assert [url[-5] for url in (out / "distances-1.urls").read_text().split()] == ["a", "b", "c"]


def test_the_command_takes_a_crawls_kept_pages_with_their_topics(tmp_path):
    with closing(Builder(tmp_path)) as crawl:
        for page in pages_on():
            crawl.page(page.url, text=page.text, topic="farming")
        crawl.page("http://dropped.example/", fate=Fate.OFF_TOPIC)
    assert main(["cluster", str(tmp_path), "--out", str(tmp_path)]) == 0
    clusters = json.loads((tmp_path / "clusters.json").read_text())["clusters"]
    assert [(cluster["topic"], cluster["size"]) for cluster in clusters] == [("farming", 30)] * 3
