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


def vocabulary_terms(path: Path, concepts: Sequence[str]) -> Iterator[tuple[str | None, str]]:
    """The labels of `concepts` (all, if none is named) and of everything narrower, each with its language."""
    graph = _parse(path)
    labels = {node: it for node in sorted(graph.subjects(unique=True), key=str) if (it := _labels(graph, node))}
    if not labels:
        raise InputError(f"{path} has no skos:prefLabel or skos:altLabel. Give a SKOS vocabulary.")
    named: dict[str, list[Node]] = {}
    for node in labels:
        for name in {str(name).casefold() for name in (node, *labels[node])}:
            named.setdefault(name, []).append(node)
    if unknown := [name for name in concepts if name.casefold() not in named]:
        near = difflib.get_close_matches(unknown[0].casefold(), named, 1)
        fix = f"Did you mean {near[0]!r}?" if near else "Give a concept's label or its full address."
        raise InputError(f"{path} has no concept {unknown[0]!r}. {fix}")
    chosen = _with_narrower(graph, [node for name in concepts for node in named[name.casefold()]])
    groups = {SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection}
    for concept in chosen or [node for node in labels if groups.isdisjoint(graph.objects(node, RDF.type))]:
        for label in labels.get(concept, ()):
            # Thesauri tell homonyms apart in brackets, as in "organs (instruments)". Pages don't.
            yield language_code(label.language) if label.language else None, re.sub(r"(?<=\S)\s+\([^()]*\)$", "", label)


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


def _labels(graph: Graph, concept: Node) -> list[Literal]:
    labels: list[Literal] = []
    for kind in ("prefLabel", "altLabel", "hiddenLabel"):
        found = graph.objects(concept, SKOS[kind] | _SKOS_XL[kind] / _SKOS_XL.literalForm)
        labels += sorted((it for it in found if isinstance(it, Literal)), key=lambda it: (it.language or "", str(it)))
    return labels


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
