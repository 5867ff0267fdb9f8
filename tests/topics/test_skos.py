import sys

import pytest

from focused.errors import InputError
from focused.generated_web import GeneratedWeb
from focused.topics import load_topic

rdflib = pytest.importorskip("rdflib", reason="needs the skos extra")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

TURTLE = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix : <http://terms.example/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "The arts"@en .
:music skos:prefLabel "music"@en, "μουσική"@el ; skos:narrower :opera .
:opera skos:prefLabel "opera (genre)"@en-GB ; skos:altLabel "dramma per musica" ; skos:narrower :music .
:aria skos:prefLabel "aria"@en ; skos:broader :opera .
:dance skos:prefLabel "dance"@en .
"""


@pytest.fixture
def load(tmp_path):
    def load(vocabulary, more=""):
        (tmp_path / "terms").write_text(vocabulary, encoding="utf-8")
        (tmp_path / "mine.toml").write_text(f'vocabulary = "terms"\n{more}')
        return load_topic(tmp_path / "mine.toml")

    return load


@pytest.mark.parametrize("syntax", ["turtle", "xml", "nt"])
@pytest.mark.parametrize("concept", ["Music", "http://terms.example/music"])
def test_a_concept_brings_its_labels_and_all_below_it(load, syntax, concept):
    vocabulary = rdflib.Graph().parse(data=TURTLE).serialize(format=syntax)
    topic = load(vocabulary, f'concepts = ["{concept}"]\nkeywords = ["song"]')
    assert topic.keywords == ("song", "dramma per musica")
    assert topic.keywords_by_language == {"en": ("music", "opera", "aria"), "el": ("μουσική",)}


def test_without_concepts_the_whole_vocabulary_counts(load):
    assert set(load(TURTLE).keywords_by_language["en"]) == {"music", "opera", "aria", "dance"}


@pytest.mark.parametrize(
    ("vocabulary", "message"),
    [(TURTLE, "Did you mean 'music'"), ("", "no skos:prefLabel"), ("a b", "not valid"), ('{"@context": 1}', "JSON-LD")],
)
def test_mistakes(load, vocabulary, message):
    with pytest.raises(InputError, match=message):
        load(vocabulary, 'concepts = "musik"')


def test_an_external_entity_is_not_fetched(load):
    with GeneratedWeb().serve(direct=True) as server:
        topic = load(f"""<!DOCTYPE r [<!ENTITY far SYSTEM "{server.seeds(1)[0]}">]>
            <r:RDF xmlns:r="{rdflib.RDF}" xmlns:s="{rdflib.SKOS}">
            <s:Concept r:about="a"><s:prefLabel>music&far;</s:prefLabel></s:Concept></r:RDF>""")
    assert (topic.keywords, server.log) == (("music",), [])


def test_without_rdflib_the_extra_is_named(load, monkeypatch):
    monkeypatch.delitem(sys.modules, "focused.topics._skos", raising=False)
    monkeypatch.setitem(sys.modules, "rdflib", None)
    with pytest.raises(InputError, match=r"pip install '\.\[skos\]'"):
        load(TURTLE)
