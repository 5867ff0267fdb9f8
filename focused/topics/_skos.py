"""A topic's terms from a SKOS vocabulary. Importing this module needs the `skos` extra."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rdflib import RDF, SKOS, Graph, Literal, Namespace
from rdflib.term import Node

from focused.documents import language_code
from focused.errors import InputError
from focused.topics._files import read_text

_SKOS_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")


def vocabulary_terms(path: Path, concepts: Sequence[str]) -> dict[str | None, list[str]]:
    """The labels of `concepts` (all, if none is named) and of everything narrower, by language."""
    graph = _parse(path)
    labelled = {subject for subject in graph.subjects(unique=True) if any(_labels(graph, subject))}
    if not labelled:
        raise InputError(f"{path} has no skos:prefLabel or skos:altLabel. Give a SKOS vocabulary.")
    if concepts:
        chosen = _with_narrower(graph, [node for name in concepts for node in _find(graph, labelled, name, path)])
    else:
        groups = (SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection)
        chosen = sorted(labelled - {node for kind in groups for node in graph.subjects(RDF.type, kind)}, key=str)
    terms: dict[str | None, list[str]] = {}
    for concept in chosen:
        for label in _labels(graph, concept):
            # Thesauri tell homonyms apart in brackets, as in "organs (instruments)". Pages don't.
            term = re.sub(r"(?<=\S)\s+\([^()]*\)$", "", str(label))
            terms.setdefault(language_code(label.language) if label.language else None, []).append(term)
    return terms


def _parse(path: Path) -> Graph:
    text = read_text(path)
    if re.match(r"\s*(\{|\[\s*\{)", text):
        # Parsing JSON-LD would download the contexts that the file names.
        raise InputError(f"{path} is JSON-LD, which is not read. Save the vocabulary as Turtle or RDF/XML.")
    is_xml = re.match(r"\s*<(\?xml|!|[\w:]+\s+[\w:]+\s*=)", text)
    text = re.sub(r"^\s*<\?xml[^>]*>", "", text)  # it may name an encoding, but the text is decoded already
    try:
        return Graph().parse(data=text, format="xml" if is_xml else "turtle", publicID=path.absolute().as_uri())
    except Exception as error:  # rdflib's parsers share no exception class
        cause = " ".join(str(error).split())[:160]
        raise InputError(f"{path} is not valid Turtle or RDF/XML ({cause}). Export the vocabulary again.") from None


def _labels(graph: Graph, concept: Node) -> Iterator[Literal]:
    for kind in ("prefLabel", "altLabel", "hiddenLabel"):
        labels = list(graph.objects(concept, SKOS[kind]))
        for label in graph.objects(concept, _SKOS_XL[kind]):
            labels += graph.objects(label, _SKOS_XL.literalForm)
        literals = [label for label in labels if isinstance(label, Literal)]
        yield from sorted(literals, key=lambda label: (label.language or "", str(label)))


def _find(graph: Graph, labelled: set[Node], name: str, path: Path) -> list[Node]:
    names = {node: {str(text).casefold() for text in (node, *_labels(graph, node))} for node in labelled}
    if found := sorted((node for node in labelled if name.casefold() in names[node]), key=str):
        return found
    near = difflib.get_close_matches(name.casefold(), set().union(*names.values()), 1)
    fix = f"Did you mean {near[0]!r}?" if near else "Give a concept's label or its full address."
    raise InputError(f"{path} has no concept {name!r}. {fix}")


def _with_narrower(graph: Graph, concepts: list[Node]) -> list[Node]:
    found, seen = list(concepts), set(concepts)
    for concept in found:  # breadth first: the list grows as it is read, and `seen` stops cycles
        below = {
            *graph.objects(concept, SKOS.narrower | SKOS.narrowerTransitive | SKOS.member | SKOS.hasTopConcept),
            *graph.subjects(SKOS.broader | SKOS.broaderTransitive | SKOS.topConceptOf, concept),
        }
        found += sorted(below - seen, key=str)
        seen |= below
    return found
