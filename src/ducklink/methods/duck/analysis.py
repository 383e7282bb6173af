"""The paper's analyses: what lies near a box, which boxes lie near a thing, and who shares relations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, owners_of, reduce_lists
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.records import Document, Mention
from ducklink.storage.parts import Part
from ducklink.training.biencoder.geometry import angles_of, box_distances
from ducklink.training.biencoder.relations import BoxLabel, object_ids, relation_labels, relation_sets

_CHUNK = 50_000


class NearBox(NamedTuple):
    relation: str
    object: str | None
    """Set where the box stands for the relation with this one object."""
    name: str
    distance: float
    stated: bool | None
    """Whether the KB gives the entity this relation; a near box that it does not is a suggestion."""


class NearEntity(NamedTuple):
    entity: str
    name: str
    distance: float
    stated: bool
    """Whether the KB gives the entity the box's relation."""


class SimilarEntity(NamedTuple):
    entity: str
    name: str
    shared: int
    differing: int
    """The relations that only one of the two entities has."""


@dataclass(frozen=True)
class BoxSpace:
    """A trained linker's boxes, with the encoders that place things among them."""

    scorer: Scorer
    labels: list[BoxLabel]
    centres: Array
    widths: Array
    polar: bool

    @staticmethod
    def exists(store: Store) -> bool:
        """Whether the linker was trained with boxes."""
        return "boxes.json" in store.snapshot.parts.get(ROLE, ())

    @classmethod
    def load(cls, store: Store, part: Part | None = None) -> "BoxSpace":
        """The boxes of `part`, by default those of the linker's own bi-encoder."""
        if part is None and not cls.exists(store):
            raise InputError(
                f"{store.snapshot.path} has no boxes. They come from `ducklink train`, with the train extra "
                "installed, on a KB whose edges have relations."
            )
        part = part or store.snapshot.parts[ROLE]
        described = part.json("boxes.json")
        labels, polar = (
            [BoxLabel(*label) for label in described["labels"]],
            described["coordinates"] == "polar",
        )
        return cls(load_scorer(store, part), labels, part["centres"], part["widths"], polar)

    def boxes_near_entity(self, id: str, count: int = 10) -> list[NearBox]:
        """The `count` boxes nearest an entity, nearest first."""
        rows = np.array([self.scorer.store.row(id)])
        return self._nearest_boxes(self.scorer.entities(rows).to_float(), count, self._stated(rows)[0])

    def boxes_near_mention(self, text: str, start: int, end: int, count: int = 10) -> list[NearBox]:
        """The `count` boxes nearest the mention `text[start:end]`, nearest first."""
        tokenised = TokenisedBatch([text], self.scorer.store)
        spans, _ = tokenised.given_spans([Document(text, [Mention(start, end)])])
        # The bi-encoder of `hybrid` is trained on spans without their fuller names.
        alone = self.scorer.store.snapshot.settings["method"] != "duck"
        vectors = self.scorer.mentions(tokenised, spans, None if alone else make_queries(tokenised, spans))
        return self._nearest_boxes(vectors, count, None)

    def missing_relations(self, id: str, count: int = 5) -> list[NearBox]:
        """The nearest boxes that the KB does not give the entity."""
        return [box for box in self.boxes_near_entity(id, len(self.labels)) if not box.stated][:count]

    def entities_near_box(self, relation: str, count: int = 10) -> list[NearEntity]:
        """The `count` entities nearest a box, given by its relation's id or by its `NearBox.name`."""
        store, box = self.scorer.store, self._box(relation)
        chunks = _chunks_of_present_rows(store)
        distances = np.concatenate(
            [self.distances(self.scorer.entities(rows).to_float(), [box])[:, 0] for rows in chunks]
        )
        best = np.argsort(distances, kind="stable")[:count]
        rows = np.concatenate(chunks)[best]
        stated = [self.labels[box][:2] in own for own in self._stated(rows)]
        return list(
            map(
                NearEntity,
                store.values("id", rows),
                store.values("name", rows),
                distances[best].tolist(),
                stated,
            )
        )

    def distances(self, vectors: Array, boxes: list[int] | None = None) -> Array:
        """(vectors, boxes): from each vector to each of `boxes`, by default to all."""
        chosen = range(len(self.labels)) if boxes is None else boxes
        points = np.ascontiguousarray(angles_of(vectors) if self.polar else vectors, np.float32)
        return box_distances(points, self.centres[chosen], self.widths[chosen])

    def _box(self, wanted: str) -> int:
        by_id = [box for box, label in enumerate(self.labels) if label[:2] == (wanted, None)]
        by_name = [box for box, label in enumerate(self.labels) if label.name.casefold() == wanted.casefold()]
        if not by_id + by_name:
            examples = ", ".join(repr(label.name) for label in self.labels[:5])
            raise InputError(f"No box is called {wanted!r}. Give a frequent relation, such as {examples}.")
        return (by_id + by_name)[0]

    def _nearest_boxes(
        self, vector: Array, count: int, stated: set[tuple[str, str | None]] | None
    ) -> list[NearBox]:
        distances, boxes = self.distances(vector)[0], []
        for box in np.argsort(distances, kind="stable")[:count]:
            relation, object, name, _ = self.labels[box]
            known = None if stated is None else (relation, object) in stated
            boxes.append(NearBox(relation, object, name, float(distances[box]), known))
        return boxes

    def _stated(self, rows: Array) -> list[set[tuple[str, str | None]]]:
        """Each row's relations, with their objects and without."""
        store = self.scorer.store
        edges, names = store.edges(rows), relation_labels(store)
        stated: list[set[tuple[str, str | None]]] = [set() for _ in rows]
        objects = object_ids(store, edges.objects)
        for owner, relation, id in zip(owners_of(edges.offsets), edges.relations, objects, strict=True):
            if relation >= 0:
                stated[owner] |= {(names[relation].relation, id), (names[relation].relation, None)}
        return stated


def nearest_box_accuracy(store: Store, part: Part, rows: Array) -> float:
    """The share of these entities whose nearest relation's box is one of their relations."""
    space = BoxSpace.load(store, part)
    boxes = [box for box, label in enumerate(space.labels) if label.object is None]
    numbers = {label.relation: number for number, label in enumerate(relation_labels(store))}
    relations = np.array([numbers[space.labels[box].relation] for box in boxes])
    nearest = np.concatenate(
        [
            space.distances(space.scorer.entities(some).to_float(), boxes).argmin(axis=1)
            for some in _chunks(rows)
        ]
    )
    offsets, own = relation_sets(store, rows)
    return np.count_nonzero(own == relations[nearest][owners_of(offsets)]) / len(rows)


def similar_relation_sets(store: Store, id: str, count: int = 10) -> list[SimilarEntity]:
    """The entities that share a relation with this one and differ in the fewest. It needs no training."""
    row = store.row(id)
    own = relation_sets(store, np.array([row])).values
    found = []
    for rows in _chunks_of_present_rows(store):
        offsets, relations = relation_sets(store, rows)
        shared = reduce_lists(np.add, np.isin(relations, own).astype(np.int64), offsets)
        differing = len(own) + np.diff(offsets) - 2 * shared
        found.append(np.stack([rows, shared, differing])[:, (shared > 0) & (rows != row)])
    rows, shared, differing = every = np.concatenate(found, axis=1)
    rows, shared, differing = every[:, np.lexsort((-shared, differing))[:count]]
    return list(
        map(
            SimilarEntity,
            store.values("id", rows),
            store.values("name", rows),
            shared.tolist(),
            differing.tolist(),
        )
    )


def _chunks_of_present_rows(store: Store) -> list[Array]:
    return _chunks(np.delete(np.arange(store.rows), store.removed_rows))


def _chunks(rows: Array) -> list[Array]:
    return np.array_split(rows, len(rows) // _CHUNK + 1)
