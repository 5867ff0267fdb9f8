"""Clusters on their way from the clustering to the store and the file."""

import json
from contextlib import closing
from dataclasses import replace

from focused.clustering import walk_clusters
from focused.collection import clusters, judging
from focused.collection.outputs import write_clusters
from focused.options import Options
from focused.store import Fate, address_id
from tests.clustering.subjects import pages_on
from tests.collection.stores import Builder


def test_the_store_has_in_parts_what_the_file_has_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_FIRST_PAGES", 3)
    monkeypatch.setattr(clusters, "_PAGES_IN_A_PART", 4)
    with closing(Builder(tmp_path)) as crawl:
        for page in pages_on(["music", "space"], 26):
            crawl.page(page.url, 'Łódź "x"', page.text)
        options = Options(tmp_path, judging.stored_topics(crawl.store))
        write_clusters(crawl.store, judging.new_judge(options.topics, options), options)
        written = (tmp_path / "clusters.json").read_text("utf-8")
        result = json.loads(written)
        assert written == json.dumps(result, ensure_ascii=False, indent=1)
        assert all(cluster["children"] for cluster in result["clusters"])
        assert [len(head["pages"]) for head in clusters.cluster_heads(crawl.store)] == [3, 3]
        assert clusters.whole_clusters(crawl.store) == result["clusters"]

        clusters.save_clusters(crawl.store, {"clusters": []})
        assert not any(crawl.store.fact(f"cluster pages {number}") for number in range(30))


def clustered(crawl):
    """Each cluster's pages by its id, once the clusters are up to date."""
    options = Options(crawl.folder, judging.stored_topics(crawl.store))
    write_clusters(crawl.store, judging.new_judge(options.topics, options), options)
    top = json.loads((crawl.folder / "clusters.json").read_text("utf-8"))["clusters"]
    assert top == clusters.whole_clusters(crawl.store)
    assert all((it["size"], it["centre"]) == (len(it["pages"]), it["pages"][0]) for _, it in walk_clusters(top))
    return {cluster["id"]: set(cluster["pages"]) for _, cluster in walk_clusters(top)}


def test_a_correction_moves_no_other_page(tmp_path):
    with closing(Builder(tmp_path)) as crawl:
        pages = list(pages_on(each=24))
        for number, page in enumerate(pages):
            crawl.page(page.url, text=page.text, fate=Fate.KEPT if number % 24 else Fate.OFF_TOPIC)
        crawl.page("http://odd.example/", text="zebra", fate=Fate.OFF_TOPIC)
        crawl.page("http://odd.example/fr", text="violon", fate=Fate.OFF_TOPIC, language="fr")
        before = clustered(crawl)
        dropped = {clusters.cluster_heads(crawl.store)[0]["centre"], *(page.url for page in pages[1:6])}
        entered = {pages[24].url, "http://odd.example/", "http://odd.example/fr"}
        for url in dropped | entered:
            page = crawl.store.pages.get(address_id(url))
            crawl.store.pages.save(replace(page, fate=Fate.KEPT if url in entered else Fate.REJECTED))
        after = clustered(crawl)
        assert {id_: after.get(id_, set()) - entered for id_ in before} == {
            id_: urls - dropped for id_, urls in before.items()
        }
        assert {page.url for page in pages[24:48]} in after.values()
        assert sorted(after[id_].pop() for id_ in after.keys() - before.keys()) == sorted(entered - {pages[24].url})


def test_ids_follow_the_pages_when_the_crawl_grows_and_none_is_used_twice(tmp_path):
    def id_of(subject):
        return next(id_ for id_, urls in found.items() if all(subject in url for url in urls))

    with closing(Builder(tmp_path)) as crawl:
        for page in pages_on(["music", "space"], 10):
            crawl.page(page.url, text=page.text)
        found = clustered(crawl)
        music, space, used = id_of("music"), id_of("space"), set(found)
        for page in pages_on(["food"], 18):
            crawl.page(page.url, text=page.text)
        for page in pages_on(["music"], 10):
            crawl.page(page.url, text=page.text, fate=Fate.REJECTED)
        found = clustered(crawl)
        assert id_of("space") == space
        assert music not in found
        assert id_of("food") not in used
