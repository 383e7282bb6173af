"""RDF in any syntax. All the files given are one graph, as DBpedia's are.

Triples come in any order, so those that matter are spilled as facts, and then gathered by subject.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import polars as pl
import pyoxigraph as rdf

from ducklink.formats.files import listed
from ducklink.formats.kb import dumps, mesh
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.rdf_predicates import Predicates
from ducklink.formats.kb.rdf_resources import FACTS, ResourceWriter
from ducklink.formats.kb.rdf_syntax import triples
from ducklink.formats.kb.rdf_vocabulary import EQUIVALENT_CLASS, PROPERTY_TYPES, SUBCLASS_OF, Role, iris
from ducklink.formats.kb.spill import Spill, in_ranges

_TEXT_ROLES = frozenset({Role.NAME, Role.ALIAS, Role.INEXACT_ALIAS, Role.ANCHOR, Role.DESCRIPTION})
_NO_LANGUAGE = ("mul", "und", "zxx")
"""Several languages, an undetermined one, and none, as for a scientific name or a formula."""
_RANKS_PER_LANGUAGE = 100
_FIRST, _REST, _INTERSECTION, _ON_PROPERTY = iris("rdf:first rdf:rest owl:intersectionOf owl:onProperty")
(_EQUIVALENT_PROPERTY,) = iris("owl:equivalentProperty")
_FILLERS = iris("owl:someValuesFrom owl:allValuesFrom owl:hasValue owl:onClass")
_PREFERRED_LABEL, _LITERAL_FORM, *_OTHER_LABELS = iris(
    "xl:prefLabel xl:literalForm xl:altLabel xl:hiddenLabel"
)
_MAX_EXPRESSION_STEPS = 200


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the labelled resources, their edges and the properties to `spill`."""
    heads = (dumps.head_of(path, options.encoding) for path in paths)
    predicates = Predicates(options, heads, spill.columns_found)
    reader = _FactReader(spill, predicates, options).read(paths)
    # A subproperty may be declared after its use, or in another file.
    if predicates.inherit():
        reader.facts.discard()
        reader = _FactReader(spill, predicates, options).read(paths)
    _note_unused(reader.unused_literals, spill)
    facts, expressions = reader.facts, reader.structure.scan().collect()
    facts.add(_restrictions(expressions))
    facts.add(_labels(expressions))
    if reader.has_parts:
        facts.add(mesh.gathered(facts.scan()))
    writer = ResourceWriter(spill, options, facts.scan(), reader.named_blank_nodes)
    for piece in in_ranges(facts.scan(), "subject", spill.folder):
        writer.add(piece)
    writer.finish()
    facts.discard()


def _note_unused(literals: Counter[str], spill: Spill) -> None:
    spill.left_out("statements of dates, numbers and other values", literals.total())
    if names := [predicate for predicate, _ in literals.most_common()]:
        spill.note(f"Predicates not used, unless --columns maps them: {listed(names, 5)}.")


class _FactReader:
    def __init__(self, spill: Spill, predicates: Predicates, options: SourceOptions) -> None:
        self.facts, self.structure = spill.new_parts(FACTS), spill.new_parts(FACTS)
        self.unused_literals: Counter[str] = Counter()
        self.named_blank_nodes: dict[str, None] = {}
        self.has_parts = False
        self._spill, self._predicates, self._options = spill, predicates, options
        self._facts, self._structure = self.facts.buffer(), self.structure.buffer()
        self._language = options.language or "en"
        self._meaning, self._language_rank = cache(predicates.meaning), cache(self._rank_language)
        self._last_foreign = ""

    def read(self, paths: Sequence[Path]) -> Self:
        with self._facts, self._structure:
            for number, path in enumerate(paths):
                with dumps.reading(path, self._spill, self._options) as advance:
                    for count, triple in enumerate(triples(path, self._options.encoding), 1):
                        self._add(triple, f"_:{number}.")
                        if count % 10_000 == 0:
                            advance(10_000)
        return self

    def _rank_language(self, tag: str | None) -> int | None:
        """The language itself is best, then a variant of it, then text for all languages."""
        if tag is None or tag.split("-")[0] in _NO_LANGUAGE:
            return 2
        if tag.lower() == self._language:
            return 0
        return 1 if tag.lower().split("-")[0] == self._language.split("-")[0] else None

    def _add(self, triple: rdf.Quad, blank_prefix: str) -> None:
        """Blank nodes get `blank_prefix`, as their labels hold only within one file."""
        role, rank, predicate = self._meaning(triple.predicate.value)
        if role is Role.IGNORED:
            return
        node, value = triple.subject, triple.object
        if isinstance(node, rdf.Triple) or isinstance(value, rdf.Triple):
            return
        subject = blank_prefix + node.value if type(node) is rdf.BlankNode else node.value
        if isinstance(value, rdf.Literal):
            self._add_literal(subject, role, rank, predicate, value)
        elif role is Role.SUBPROPERTY:
            self._predicates.add_subproperty(subject, value.value)
            if predicate == _EQUIVALENT_PROPERTY:
                self._predicates.add_subproperty(value.value, subject)
            self._facts.add(subject, Role.TYPE, 0, None, PROPERTY_TYPES[0])
        elif role not in _TEXT_ROLES:
            self.has_parts |= role is Role.PART
            is_blank = type(value) is rdf.BlankNode
            is_structure = role is Role.STRUCTURE or (
                is_blank and predicate in (SUBCLASS_OF, EQUIVALENT_CLASS)
            )
            rows = self._structure if is_structure else self._facts
            rows.add(subject, role, rank, predicate, blank_prefix + value.value if is_blank else value.value)

    def _add_literal(self, subject: str, role: Role, rank: int, predicate: str, literal: rdf.Literal) -> None:
        if role is Role.EDGE or (role is Role.STRUCTURE and predicate != _LITERAL_FORM):
            self.unused_literals[predicate] += 1
            return
        language = self._language_rank(literal.language)
        if language is None:
            if role is Role.NAME and subject != self._last_foreign:
                self._last_foreign = subject
                self._facts.add(subject, Role.FOREIGN_NAME, 0, None, literal.language)
        elif text := " ".join(literal.value.split()):
            rows = self._structure if role is Role.STRUCTURE else self._facts
            rows.add(subject, role, language * _RANKS_PER_LANGUAGE + rank, predicate, text)
            if role is Role.NAME and subject.startswith("_:"):
                self.named_blank_nodes[subject] = None


def _pairs(structure: pl.DataFrame, predicates: Sequence[str], value: str) -> pl.DataFrame:
    return structure.filter(pl.col("predicate").is_in(predicates)).select(node="subject", **{value: "value"})


def _restrictions(structure: pl.DataFrame) -> pl.DataFrame:
    """Edges from class expressions: `A subClassOf (B and (p some C))` gives `A subClassOf B` and `A p C`."""
    steps = _pairs(structure, [_INTERSECTION, _FIRST, _REST], "next")
    frontier = _pairs(structure, [SUBCLASS_OF, EQUIVALENT_CLASS], "value").select(
        subject="node", node="value"
    )
    reached = frontier
    for _ in range(_MAX_EXPRESSION_STEPS):
        frontier = frontier.join(steps, "node").select("subject", node="next").unique()
        frontier = frontier.join(reached, ["subject", "node"], "anti")
        if frontier.is_empty():
            break
        reached = pl.concat([reached, frontier])
    parents = reached.select("subject", predicate=pl.lit(SUBCLASS_OF), value="node")
    restricted = reached.join(_pairs(structure, [_ON_PROPERTY], "predicate"), "node")
    edges = pl.concat([parents, restricted.join(_pairs(structure, _FILLERS, "value"), "node").drop("node")])
    is_named = ~pl.any_horizontal(pl.all().str.starts_with("_:")) & (pl.col("value") != iris("rdf:nil")[0])
    return edges.filter(is_named).sort(pl.all()).with_columns(role=Role.EDGE.value)


def _labels(structure: pl.DataFrame) -> pl.DataFrame:
    """SKOS-XL keeps the text of a label on a node of its own."""
    forms = structure.filter(pl.col("predicate") == _LITERAL_FORM).select("rank", "value", node="subject")
    uses = structure.filter(pl.col("predicate").is_in([_PREFERRED_LABEL, *_OTHER_LABELS]))
    role = pl.when(pl.col("predicate") == _PREFERRED_LABEL).then(Role.NAME.value).otherwise(Role.ALIAS.value)
    return uses.select("subject", role=role, node="value").join(forms, "node", maintain_order="left")
