"""Duck types: the set of relations on an entity's outgoing edges, and which of them get a box."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, group_lists, owners_of, take_lists
from ducklink.kb.store import Store

_MIN_FACT_ENTITIES = 5
"""A pair of a relation and an object must hold for this many entities to be a kind of thing."""


class BoxLabel(NamedTuple):
    """What one box stands for: a relation, or a relation with one particular object."""

    relation: str
    object: str | None
    name: str
    description: str


def relation_sets(store: Store, rows: Array) -> Ragged:
    """Each row's distinct relations, sorted."""
    edges = store.edges(rows)
    typed = edges.relations >= 0
    pairs = np.unique(owners_of(edges.offsets)[typed] << 32 | edges.relations[typed])
    return group_lists(pairs >> 32, pairs & 0xFFFFFFFF, len(rows))


def relation_labels(store: Store) -> list[BoxLabel]:
    """By the relation's number."""
    return [
        BoxLabel(row["id"], None, row["name"] or row["id"].replace("_", " "), row["description"] or "")
        for row in store.segments[-1].table("relations").to_pylist()
    ]


def object_ids(store: Store, objects: Array) -> list[str]:
    """The ids of edges' objects, inside the KB or not."""
    outside = store.segments[-1].table("outside").column("id")
    inside = iter(store.values("id", objects[objects >= 0]))
    return [next(inside) if number >= 0 else outside[-1 - number].as_py() for number in objects.tolist()]


@dataclass(frozen=True)
class DuckTypes:
    labels: list[BoxLabel]
    """One a box: first the relations, then the facts."""
    boxes: Ragged
    """Each row's boxes, as training may see them."""
    held_out: Array
    """Typed rows that training sees no boxes of."""

    def member(self, rows: Array) -> Array:
        """(rows, boxes): whether the entity belongs in the box."""
        offsets, boxes = take_lists(self.boxes, rows)
        member = np.zeros((len(rows), len(self.labels)), np.bool_)
        member[owners_of(offsets), boxes] = True
        return member


def choose_types(store: Store, relations: int | None, facts: int, held_out: float) -> DuckTypes:
    """Choose the boxes, and list each entity's.

    Args:
        store: The KB.
        relations: How many of the most frequent relations get a box, or None for all.
        facts: How many of the most frequent pairs of a relation and an object get one too.
        held_out: The fraction of entities whose boxes are hidden from training.
    """
    sets = relation_sets(store, np.arange(store.rows))
    # The same entities whatever the seed, so that they stay unseen when the linker is trained again.
    hidden = np.random.default_rng(0).random(store.rows) < held_out
    kept, relation_pairs = _most_frequent(owners_of(sets.offsets), sets.values, relations, 1)
    names = relation_labels(store)
    fact_labels, fact_pairs = _facts(store, names, facts)
    fact_pairs[1] += len(kept)
    rows, boxes = np.concatenate([relation_pairs, fact_pairs], axis=1)
    return DuckTypes(
        [names[number] for number in kept] + fact_labels,
        group_lists(rows[~hidden[rows]], boxes[~hidden[rows]], store.rows),
        np.flatnonzero(hidden & (np.diff(sets.offsets) > 0)),
    )


def _facts(store: Store, names: list[BoxLabel], limit: int) -> tuple[list[BoxLabel], Array]:
    edges = store.edges(np.arange(store.rows if limit else 0))
    typed = (edges.relations >= 0) & ~np.isin(edges.objects, store.removed_rows)
    keys = edges.objects[typed].astype(np.int64) << 32 | edges.relations[typed]
    kept, pairs = _most_frequent(owners_of(edges.offsets)[typed], keys, limit, _MIN_FACT_ENTITIES)
    labels = []
    for key, id in zip(kept.tolist(), object_ids(store, kept >> 32), strict=True):
        relation = names[key & 0xFFFFFFFF]
        name = store.values("name", np.array([key >> 32]))[0] if key >= 0 else id.replace("_", " ")
        labels.append(BoxLabel(relation.relation, id, f"{relation.name}: {name}", ""))
    return labels, pairs


def _most_frequent(rows: Array, keys: Array, limit: int | None, least: int) -> tuple[Array, Array]:
    """The `limit` most frequent keys, and (2, pairs): each row that has one of them, and its index."""
    distinct, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)][:limit]
    places = np.full(len(distinct), -1)
    places[kept] = np.arange(len(kept))
    return distinct[kept], np.stack([rows, places[numbers]])[:, places[numbers] >= 0]
