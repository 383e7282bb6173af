"""Any run of edits must leave the same linker as a fresh build of tables that were edited by plain Python."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pytest

from ducklink import Document, Linker, Mention
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import make_queries
from ducklink.errors import InputError
from ducklink.kb.schema import SCHEMAS
from ducklink.kb.segment import STATISTICS
from ducklink.kb.store import Store

IDS = [f"e{number}" for number in range(14)]
NAMES = [
    "Avaro",
    "Avaro (river)",
    "Belgrim",
    "Belgrim, Toska",
    "Cundal Bay",
    "Dorvik",
    "Élmo",
    "Fuzhan",
    "東京",
]
RELATIONS = [None, "in", "near"]


@dataclass
class Model:
    """The tables, as dicts and sets."""

    entities: dict[str, dict[str, Any]] = field(default_factory=dict)
    aliases: dict[tuple[str, str], float] = field(default_factory=dict)
    edges: set[tuple[str, str | None, str]] = field(default_factory=set)

    def tables(self) -> dict[str, pl.DataFrame]:
        aliases = [(*pair, count) for pair, count in self.aliases.items()]
        return as_tables(list(self.entities.values()), aliases, sorted(self.edges, key=str))

    def add(self, chance: random.Random, most: int = 3) -> dict[str, pl.DataFrame]:
        entities = [self._entity(chance, id) for id in chance.sample(IDS, chance.randint(most // 2, most))]
        for entity in entities:
            self.entities[entity["id"]] = self.entities.get(entity["id"], {}) | entity
        known = sorted(self.entities)
        counts = {
            (chance.choice(known), chance.choice(NAMES)): chance.choice([None, 0, 7]) for _ in range(most)
        }
        for pair, count in counts.items():
            self.aliases[pair] = self.aliases.get(pair, 0) if count is None else count
        edges = [
            (chance.choice(known), chance.choice(RELATIONS), chance.choice(IDS)) for _ in range(2 * most)
        ]
        self.edges.update(edges)
        return as_tables(entities, [(*pair, count) for pair, count in counts.items()], edges)

    def _entity(self, chance: random.Random, id: str) -> dict[str, Any]:
        columns = {
            "name": chance.choice(NAMES),
            "description": f"a place by {chance.choice(NAMES)} and the sea",
            "popularity": chance.choice([100.0, 5000.0]),
            "types": [chance.choice(["town", "river"])],
            "uri": f"urn:place:{chance.randrange(12)}",
        }
        wanted = {"name"} if id not in self.entities else set()
        return {"id": id} | {
            key: value for key, value in columns.items() if key in wanted or chance.random() < 0.5
        }

    def remove(self, chance: random.Random) -> tuple[list[str], dict[str, pl.DataFrame]]:
        ids = chance.sample(sorted(self.entities), chance.randint(0, min(2, len(self.entities) - 1)))
        aliases = chance.sample(sorted(self.aliases), min(2, len(self.aliases)))
        edges = chance.sample(sorted(self.edges, key=str), min(2, len(self.edges)))
        self.entities = {id: entity for id, entity in self.entities.items() if id not in ids}
        self.aliases = {
            pair: n for pair, n in self.aliases.items() if pair not in aliases and pair[0] not in ids
        }
        self.edges = {edge for edge in self.edges if edge not in edges and not {edge[0], edge[2]} & {*ids}}
        tables = as_tables([], [(*pair, None) for pair in aliases], edges)
        return ids, {name: tables[name] for name in ("aliases", "edges")}


def as_tables(entities: list[Any], aliases: list[Any], edges: list[Any]) -> dict[str, pl.DataFrame]:
    tables = {"entities": entities, "aliases": [(*row, None) for row in aliases], "edges": edges}
    return {name: pl.DataFrame(rows, SCHEMAS[name], orient="row") for name, rows in tables.items()}


def edges_of(store: Store, row: int) -> set[tuple[str | None, str]]:
    _, objects, relations = store.edges(np.array([row]))
    outside, kinds = (store.segments[-1].table(name)["id"].to_pylist() for name in ("outside", "relations"))
    return {
        (
            kinds[kind] if kind >= 0 else None,
            ids_of(store, [to])[0] if to >= 0 else f"outside {outside[-1 - to]}",
        )
        for to, kind in zip(objects.tolist(), relations.tolist(), strict=True)
    }


def ids_of(store: Store, rows: Any) -> list[str]:
    return store.values("id", np.array(rows, np.int64))


def bearers(store: Store) -> dict[tuple[str, str], tuple[float, ...]]:
    """The candidates that bear each name, with how they match it."""
    tokenised = TokenisedBatch(NAMES, store)
    spans, _ = tokenised.given_spans([Document(name, [Mention(0, len(name))]) for name in NAMES])
    found = generate(store, None, make_queries(tokenised, spans))
    names = np.repeat(NAMES, np.diff(found.offsets)).tolist()
    columns = ["exact", "own_name", "bare_name", "count"]
    pairs = zip(names, ids_of(store, found.rows), found.match[columns].tolist(), strict=True)
    return {(name, id): match for name, id, match in pairs if match[0]}


def contents(linker: Linker, *, compacted: bool) -> dict[str, Any]:
    """Old descriptions cite new names, and edges to a removed entity are uncounted, only once compacted."""
    store = linker.store
    counted = [STATISTICS.index(name) for name in ("in_degree", "alias_count", "name_count")]
    counted += [STATISTICS.index("out_degree")] * compacted
    seen: dict[str, Any] = {"size": len(linker), "bearers": bearers(store)}
    seen["found"] = linker.resolve([*IDS, *(f"urn:place:{number}" for number in range(12))])
    for id in filter(None, linker.resolve(IDS)):
        row = np.array([store.row(id)])
        neighbours, cited = (
            {*ids_of(store, store.take_lists(name, row).values)} for name in ("neighbours", "cited")
        )
        assert None not in neighbours | cited
        seen[id] = (
            linker.entity(id),
            store.values("alias_counts", row),
            edges_of(store, row[0]),
            store.take("statistics", row)[0, counted].round(4).tolist(),
            store.take("name_vectors", row).tolist(),
            [
                store.take_lists(name, row).values.tolist()
                for name in ("name_terms", "alias_terms", "text_terms")
            ],
        )
    return seen


def assert_ties_agree(linker: Linker) -> None:
    """Each entity's neighbours are exactly those that an edge or a citation joins it to."""
    store = linker.store
    rows = np.setdiff1d(np.arange(store.rows), store.removed_rows)
    ties = {
        (row, to)
        for row in rows.tolist()
        for to in [*store.edges(np.array([row])).objects, *store.take_lists("cited", np.array([row])).values]
        if 0 <= to != row
    }
    listed = {
        (row, to) for row in rows.tolist() for to in store.take_lists("neighbours", np.array([row])).values
    }
    assert listed == ties | {(to, row) for row, to in ties}


@pytest.mark.parametrize("seed", range(2))
def test_edits_give_what_a_fresh_build_gives(seed: int, tmp_path: Path) -> None:
    chance, model = random.Random(seed), Model()
    linker = Linker.build(model.add(chance, most=9), out=tmp_path / "edited", threads=1)
    for _ in range(2):
        for _ in range(4):
            if chance.random() < 0.55:
                tables = model.add(chance)
                linker.add(tables)
                version = linker.version
                linker.add(tables)
                assert linker.version == version
            else:
                ids, tables = model.remove(chance)
                linker.remove(*ids, **tables)
                for id in ids:
                    with pytest.raises(InputError, match=id):
                        linker.remove(id)
            assert_ties_agree(linker)
        fresh = Linker.build(model.tables(), out=tmp_path / "fresh", threads=1)
        assert contents(linker, compacted=False) == contents(fresh, compacted=False)
        rows = linker.store.find(IDS)
        linker.compact(threads=1)
        assert contents(linker, compacted=True) == contents(fresh, compacted=True)
        assert linker.store.find(IDS).tolist() == rows.tolist()
        assert_ties_agree(linker)
