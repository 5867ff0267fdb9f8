import random

import pytest

from focused.clustering import ClusterOptions, ClusterPage, cluster_pages, walk_clusters
from tests.clustering.subjects import SUBJECTS, hosts, pages_on

FAMILIES = {
    "strings": "bows rosin pizzicato fiddles",
    "brass": "valves trumpets tubas mutes",
    "drums": "snares cymbals mallets timpani",
    "voices": "tenors sopranos altos chorales",
}


def families_of_music():
    chance = random.Random(0)
    for family, own in FAMILIES.items():
        for number in range(14):
            words = chance.choices(SUBJECTS["music"].split(), k=100) + chance.choices(own.split(), k=6)
            yield ClusterPage(f"http://{family}.example/{number}", "", " ".join(words), "", "en")


def test_a_large_cluster_is_split_and_its_children_are_told_apart():
    pages = [*families_of_music(), *pages_on(["space", "food"], 45)]
    music, *others = clusters = cluster_pages(pages)["clusters"]
    assert hosts(music) == set(FAMILIES)
    assert [cluster["children"] for cluster in others] == [[], []]
    assert sorted(url for child in music["children"] for url in child["pages"]) == sorted(music["pages"])
    assert sorted(min(hosts(child)) for child in music["children"]) == sorted(FAMILIES)
    for child in music["children"]:
        assert set(child["label"].split(", ")) <= set(FAMILIES[min(hosts(child))].split())
        assert child.keys() == music.keys()
    assert sorted(cluster["id"] for _, cluster in walk_clusters(clusters)) == list(range(1, 8))
    assert not any(it["children"] for it in cluster_pages(pages, ClusterOptions("plain"))["clusters"])


@pytest.mark.parametrize(
    ("language", "subjects", "joints"),
    [
        ("ja", "バイオリン オーケストラ 交響曲 指揮者|望遠鏡 ブラックホール 小惑星 ロケット", "を,が,の,について,と"),
        ("ko", "바이올린 오케스트라 교향곡 지휘자|망원경 블랙홀 소행성 고양이", "을 ,은 ,의 ,에서 ,으로 ,들이 , "),
        ("zh", "小提琴 管弦乐 交响曲 指挥家|望远镜 小行星 宇航员 天文台", "的,和,是,在,，"),
        ("th", "ไวโอลิน ซิมโฟนี วาทยกร เปียโน|ดาวเคราะห์ จรวด กาแล็กซี อุกกาบาต", "และ,ของ,กับ, ,ใน"),
    ],
    ids=["ja", "ko", "zh", "th"],
)
def test_labels_are_whole_words_in_scripts_without_spaces(language, subjects, joints):
    chance, vocabularies = random.Random(0), [subject.split() for subject in subjects.split("|")]

    def text(words):
        return "".join(chance.choice(words) + chance.choice(joints.split(",")) for _ in range(60))

    pages = [ClusterPage(f"{n}", "", text(vocabularies[n % 2]), "", language) for n in range(24)]
    clusters = cluster_pages(pages)["clusters"]
    assert len(clusters) == 2
    for cluster in clusters:
        words = cluster["label"].split(", ")
        assert len(words) == 3
        assert set(words) <= set(vocabularies[int(cluster["centre"]) % 2])
