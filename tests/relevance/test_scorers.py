import doctest
import json
import math
import pickle
import random
import re
import sys
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from focused import relevance
from focused.documents import Document
from focused.errors import InputError
from focused.relevance import SCORERS, CosineScorer, DictionaryScorer, Judge, Sample, SVMScorer, _rules
from focused.relevance._features import vectorise
from focused.relevance._rules import weighted_hamming
from focused.relevance.training import train
from focused.topics import Topic

MUSIC = Topic("music", ("music", "song", "orchestra", "piano"))
MAKERS = {name: getattr(relevance, estimator) for name, estimator in SCORERS.items()}
MAKERS["rbf"] = partial(SVMScorer, kernel="rbf")


def verdict(judge, text):
    return judge.judge(judge.analyse(Document("", text=text, language="en")))


@pytest.fixture(scope="module")
def rare_music(texts):
    return texts("music", 6) + texts("law", 30) + texts("cooking", 30), [1] * 6 + [0] * 60


@pytest.mark.parametrize("name", MAKERS)
def test_every_scorer_conforms(name, texts, rare_music, tmp_path):
    scorer = clone(MAKERS[name]()).set_params(stemmer="porter")
    with pytest.raises(NotFittedError):
        scorer.predict(["music"])
    assert scorer.fit(*rare_music) is scorer
    unseen = [*texts("music", 10, seed=1), *texts("law", 10, seed=1), "", "qwzx vbnk"]
    shares = scorer.predict_proba(unseen)
    assert scorer.classes_.tolist() == [0, 1]
    assert ((shares >= 0) & (shares <= 1)).all()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert scorer.predict(unseen).tolist() == (shares[:, 1] >= 0.5).tolist() == [1] * 10 + [0] * 12
    assert shares[:10, 1].mean() > 0.7
    assert shares[10:, 1].mean() < 0.2
    assert pickle.loads(pickle.dumps(scorer)).predict_proba(unseen[:1]) == pytest.approx(shares[:1])
    assert scorer.predict([]).shape == (0,)

    scorer.save(tmp_path / "model")
    judge = Judge([Topic("tunes", ("unrelated",))], model=tmp_path / "model")
    assert judge.trained
    assert [verdict(judge, text).score for text in unseen] == pytest.approx(shares[:, 1])
    assert verdict(judge, unseen[0]).topic == "tunes"
    sample = judge.analyse(Document("", text=unseen[0]))
    assert judge.in_dictionary(sample)
    assert judge.explain(sample)[0][1] > 0
    assert judge.match("violin") > judge.match("jury")


@pytest.mark.parametrize("name", sorted(MAKERS.keys() - {"forest"}))
def test_several_topics_and_pages_like_none_of_them(name, texts):
    scorer = MAKERS[name]().fit(texts("music", 8) + texts("law", 8), ["music"] * 8 + ["law"] * 8)
    unseen = [*texts("music", 3, 1), *texts("law", 3, 1), "planet orbit galaxy comet rocket moon star year"]
    assert scorer.predict(unseen).tolist() == ["music"] * 3 + ["law"] * 3 + ["outlier"]
    assert scorer.classes_[scorer.predict_proba(unseen).argmax(axis=1)].tolist() == scorer.predict(unseen).tolist()


def test_scikit_learn_can_cross_validate_one(rare_music):
    assert cross_val_score(SVMScorer(features=20), *rare_music, cv=2, scoring="f1").min() == 1


@pytest.mark.parametrize("make", [CosineScorer, DictionaryScorer])
def test_keywords_need_no_labels(make, texts):
    pages = texts("music", 5) + texts("space", 5) + texts("law", 5)
    assert make(MUSIC.keywords).fit(pages).predict(pages).tolist() == [1] * 5 + [0] * 10
    both = make({"space": ["planet", "orbit", "comet"], "music": MUSIC.keywords}).fit(pages)
    assert both.predict(pages).tolist() == ["music"] * 5 + ["space"] * 5 + ["outlier"] * 5


def test_selecting_features_does_not_flatter_the_figures():
    chance = random.Random(0)
    noise = [Document("", text=" ".join(f"w{chance.randrange(2000)}x" for _ in range(100))) for _ in range(100)]
    training = train(((page, ["t"] * (index % 2)) for index, page in enumerate(noise)), "svm", features=50)
    assert ((training.chosen.held_out >= 0.5) == training.marks).mean() < 0.65


@pytest.mark.parametrize("largest_kernel", [10, 100])
def test_stored_forests_and_kernels_give_what_scikit_learn_gives(rare_music, largest_kernel, monkeypatch):
    monkeypatch.setattr(_rules, "_LARGEST_KERNEL", largest_kernel)
    pages = vectorise((Sample(Counter(text.split())) for text in rare_music[0]), {"": 0}, grows=True)
    marked = np.arange(66) % 3 == 0
    known = pages.tfidf(pages.idf())[:, 1:]
    forest = RandomForestClassifier(100, class_weight="balanced", random_state=0).fit(known, marked)
    machine = SVC(C=5, gamma=1, class_weight="balanced").fit(known, marked)
    for learn, wanted in (
        (_rules.Forest.fit, forest.predict_proba(known)[:, 1]),
        (_rules.RadialKernel.fit, machine.decision_function(known)),
    ):
        assert learn(pages, marked[:, None], None).margins(pages)[:, 0] == pytest.approx(wanted)


def test_dictionary_weights_follow_the_formula():
    texts = ["oboe oboe oboe oboe reed", "oboe reed hall", "oboe hall", "hall jury", "hall jury", "hall reed"]
    labelled = [(Document("", text=text), ["oboe"] * (index < 3)) for index, text in enumerate(texts)]
    wanted = {"oboe": 6 / 6 * math.log(6 / 3), "reed": 2 / 6 * math.log(6 / 3), "hall": 2 / 6 * math.log(6 / 5)}
    assert train(labelled, "dictionary").dictionaries == [pytest.approx(wanted, abs=1e-4)]


def test_a_dictionary_has_200_terms():
    labelled = [(Document("", text=" ".join(f"w{n}x{i % 2}" for n in range(300))), ["t"] * (i % 2)) for i in range(6)]
    assert len(train(labelled, "dictionary").dictionaries[0]) == 200


def test_the_distance_to_a_centre():
    rows = csr_array(np.array([[0.5, 0.5, 0, 0], [0, 0, 0, 1], [0.25, 0.25, 0.5, 0]]))
    assert weighted_hamming(rows, csr_array(rows[[0]].T))[:, 0] == pytest.approx([0, 1, (0.25 + 0.5) / 2])


class TestModelFiles:
    @pytest.fixture
    def path(self, rare_music, tmp_path):
        SVMScorer().fit(*rare_music).save(tmp_path / "music.model")
        return tmp_path / "music.model"

    def rewrite(self, path, name, change):
        with zipfile.ZipFile(path) as archive:
            members = {each: archive.read(each) for each in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for each, data in members.items():
                archive.writestr(each, change(data) if each == name else data)

    def test_training_again_gives_the_same_bytes(self, path, rare_music):
        before = path.read_bytes()
        SVMScorer().fit(*rare_music).save(path)
        assert path.read_bytes() == before
        assert list(path.parent.iterdir()) == [path]

    def test_a_newer_one(self, path):
        self.rewrite(path, "model.json", lambda data: json.dumps(json.loads(data) | {"format": 99}))
        with pytest.raises(InputError, match=r"newer model.*Upgrade"):
            Judge([MUSIC], model=path)

    def test_damage_anywhere_is_noticed_or_harmless(self, path):
        whole = path.read_bytes()
        wanted = verdict(Judge([MUSIC], model=path), "piano music")
        for place in range(0, len(whole), 131):
            for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
                path.write_bytes(damaged)
                try:
                    assert verdict(Judge([MUSIC], model=path), "piano music") == wanted
                except InputError as error:
                    assert "damaged" in str(error)

    def test_a_pickle_inside_is_not_loaded(self, path):
        self.rewrite(path, "0/idf.npy", lambda _: pickle.dumps(np.ones(3)))
        with pytest.raises(InputError, match="damaged"):
            Judge([MUSIC], model=path)

    def test_the_wrong_use_of_one(self, path):
        with pytest.raises(InputError, match="no such model file"):
            Judge([MUSIC], model=path.with_name("other"))
        with pytest.raises(InputError, match="--scorer knn"):
            Judge([MUSIC], "knn", path)
        with pytest.raises(InputError, match="folder for each topic"):
            Judge([MUSIC, Topic("law", ("law",))], model=path)


class TestChoosing:
    def test_a_wrong_name(self):
        with pytest.raises(InputError, match="Did you mean naive_bayes"):
            Judge([MUSIC], "naivebayes")

    @pytest.mark.parametrize("name", ["SVM", "focused.relevance.SVMScorer"])
    def test_without_a_model_or_examples_it_names_the_command(self, name):
        with pytest.raises(InputError, match=r"focused train examples --scorer svm --out music\.model"):
            Judge([MUSIC], name)

    def test_it_trains_from_the_examples(self, texts):
        topic = Topic("music", examples=(Path("music"),), counterexamples=(Path("law"),))
        judge = Judge([topic], "naive-bayes", examples=lambda path: [Document("", text=t) for t in texts(path.name, 4)])
        assert judge.trained
        assert [verdict(judge, texts(subject, 1, 1)[0]).topic for subject in ("music", "law")] == ["music", "outlier"]


class TestPlugins:
    @pytest.fixture
    def module(self, tmp_path, monkeypatch):
        manual = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text()
        example = re.search(r"```python\n(# myscorers\.py.*?)```", manual, re.DOTALL)[1]
        more = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

def pipeline():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))

fitted = pipeline().fit(["jury court", "piano music"], [1, 0])

class Loud:
    def predict_proba(self, texts):
        return [7 for _ in texts]

class Demanding:
    def __init__(self, secret): ...
"""
        (tmp_path / "myscorers.py").write_text(example + more)
        monkeypatch.syspath_prepend(tmp_path)
        yield "myscorers"
        sys.modules.pop("myscorers", None)

    @pytest.mark.parametrize("name", [".KeywordShare", ":pipeline"])
    def test_with_keywords_alone(self, module, name):
        judge = Judge([MUSIC, Topic("space", ("planet", "orbit"))], module + name)
        texts = ["piano music and a song", "a planet in orbit", "the time of the year"]
        stored = [Sample.from_bytes(judge.analyse(Document("", text=text)).to_bytes()) for text in texts]
        assert [judge.judge(sample).topic for sample in stored] == ["music", "space", "outlier"]
        assert judge.fingerprint != Judge(judge.topics).fingerprint

    def test_one_that_is_fitted_is_left_as_it_is(self, module):
        judge = Judge([MUSIC], f"{module}.fitted")
        assert verdict(judge, "jury").kept
        assert judge.in_dictionary(judge.analyse(Document("", text="jury")))

    @pytest.mark.parametrize(
        ("path", "message"),
        [
            ("nowhere.Scorer", "cannot be imported"),
            ("myscorers.Missing", "cannot be imported"),
            ("collections.Counter", "not a scorer"),
            ("myscorers.Demanding", "could not be set up"),
            ("myscorers.Loud", "from 0 to 1"),
        ],
    )
    def test_a_wrong_one(self, module, path, message):
        with pytest.raises(InputError, match=message):
            verdict(Judge([MUSIC], path), "music")


@pytest.mark.parametrize("name", SCORERS.values())
def test_the_example_in_a_scorers_docstring_runs(name):
    scorer = getattr(relevance, name)
    example = doctest.DocTestParser().get_doctest(scorer.__doc__, {name: scorer}, name, None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 2)
