"""OBO Graphs JSON. It gives the same entities, under the same ids, as the ontology's flat file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from ducklink.errors import InputError
from ducklink.formats.json_text import TOO_DEEP
from ducklink.formats.kb import dumps
from ducklink.formats.kb.obo_terms import Stanza, Stanzas, read_ontologies, short_id
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill

# OBO's tag for each annotation property and built-in relation, by the end of its IRI.
_TAGS = {
    "hasOBONamespace": "namespace",
    "hasAlternativeId": "alt_id",
    "IAO_0100001": "replaced_by",
    "exactMatch": "equivalent_to",
}
_EDGE_TAGS = {"is_a": "is_a", "subClassOf": "is_a", "type": "instance_of"}
_short_id = lru_cache(1 << 14)(short_id)


class _Value(msgspec.Struct, gc=False):
    val: str | int | float | bool = ""
    pred: str = ""
    meta: "_Meta | None" = None


class _Meta(msgspec.Struct, gc=False, rename="camel"):
    definition: _Value | None = None
    synonyms: list[_Value] = []
    xrefs: list[_Value] = []
    basic_property_values: list[_Value] = []
    deprecated: bool = False


class _Node(msgspec.Struct, gc=False):
    id: str
    lbl: str | None = None
    type: str | None = None
    meta: _Meta | None = None


class _Edge(msgspec.Struct, gc=False):
    sub: str
    pred: str
    obj: str


class _Restriction(msgspec.Struct, gc=False, rename="camel"):
    property_id: str
    filler_id: str | None = None


class _Definition(msgspec.Struct, gc=False, rename="camel"):
    defined_class_id: str
    genus_ids: list[str] = []
    restrictions: list[_Restriction | None] = []


class _Equivalents(msgspec.Struct, gc=False, rename="camel"):
    node_ids: list[str] = []


class _Graph(msgspec.Struct, rename="camel"):
    nodes: list[_Node] = []
    edges: list[_Edge] = []
    logical_definition_axioms: list[_Definition] = []
    equivalent_nodes_sets: list[_Equivalents] = []


class _Document(msgspec.Struct):
    graphs: list[_Graph]


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the terms, their edges and the relations to `spill`."""
    read_ontologies(paths, spill, options, _stanzas)


def _stanzas(path: Path, encoding: str | None) -> Stanzas:
    try:
        graphs = msgspec.json.decode(b"".join(dumps.byte_lines(path, encoding)), type=_Document).graphs
    except RecursionError:
        raise InputError(TOO_DEEP, path=path) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        remedy = "Pass its --encoding" if isinstance(error, UnicodeDecodeError) else "Download it again"
        raise InputError(f"This is not whole OBO Graphs JSON ({error}). {remedy}.", path=path) from None
    axioms = _axioms(graphs)
    for node in (node for graph in graphs for node in graph.nodes):
        stanza = _annotations(node)
        for tag, value in axioms.get(node.id, ()):
            stanza[tag].append(value)
        # A node with neither is a term of another ontology that this one refers to.
        if node.lbl or node.meta:
            yield "Typedef" if node.type == "PROPERTY" else "Term", stanza


def _axioms(graphs: list[_Graph]) -> dict[str, list[tuple[str, str]]]:
    """For each node, the tags that are stated apart from it."""
    axioms = defaultdict(list)
    for graph in graphs:
        edges = [(edge.sub, edge.pred, edge.obj) for edge in graph.edges]
        for axiom in graph.logical_definition_axioms:
            term, restrictions = axiom.defined_class_id, filter(None, axiom.restrictions)
            edges += [(term, "is_a", genus) for genus in axiom.genus_ids]
            edges += [(term, part.property_id, part.filler_id) for part in restrictions if part.filler_id]
        for term, relation, target in edges:
            if tag := _EDGE_TAGS.get(relation):
                axioms[term].append((tag, _short_id(target)))
            else:
                axioms[term].append(("relationship", f"{_short_id(relation)} {_short_id(target)}"))
        for first, *others in filter(None, (same.node_ids for same in graph.equivalent_nodes_sets)):
            for other in others:
                axioms[first].append(("equivalent_to", short_id(other)))
                axioms[other].append(("equivalent_to", short_id(first)))
    return axioms


def _annotations(node: _Node) -> Stanza:
    stanza, meta = Stanza(list), node.meta or _Meta()

    def add(tag: str, value: object) -> None:
        if value and (text := " ".join(str(value).split())):
            stanza[tag].append(text)

    stanza["id"].append(short_id(node.id))
    add("uri", "://" in node.id and node.id)
    add("name", node.lbl)
    add("def", meta.definition and meta.definition.val)
    add("is_obsolete", meta.deprecated and "true")
    for synonym in meta.synonyms:
        add("exact_synonym" if synonym.pred.endswith("hasExactSynonym") else "synonym", synonym.val)
    for value in meta.basic_property_values:
        if tag := _TAGS.get(value.pred.rpartition("/")[2].rpartition("#")[2]):
            add(tag, short_id(str(value.val)))
    for xref in meta.xrefs:
        if xref.meta and any(
            str(note.val).endswith(":equivalentTo") for note in xref.meta.basic_property_values
        ):
            add("equivalent_to", xref.val)
    return stanza
