"""Vectors for every entity. They are slow to learn, so training a linker again keeps them if it can."""

import hashlib
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ducklink._core.arrays import Array, owners_of, reduce_lists
from ducklink.embeddings.vectors import QuantisedVectors, quantise, unit
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.graph.deepwalk import WalkSettings, deepwalk
from ducklink.kb.profiles import DESCRIPTION_CHARACTERS
from ducklink.kb.store import Store
from ducklink.storage.atomic import atomic_folder
from ducklink.storage.parts import Part, save_arrays, save_json

if TYPE_CHECKING:
    from ducklink.training.job import Job

GRAPH, TEXT, WORDS, DOC2VEC = "walk_vectors", "ganea_vectors", "word2vec", "doc2vec"
"""The roles of the parts that hold vectors."""
_CHUNK = 20_000


@dataclass(frozen=True)
class EntityVectors:
    """Unit vectors by row, or zeros. `estimate` stands in for the entities added since training."""

    table: Array
    estimate: Callable[[Array], Array]

    @property
    def dim(self) -> int:
        return self.table.shape[1]

    def __call__(self, rows: Array) -> Array:
        added = rows >= len(self.table)
        vectors = QuantisedVectors.of(self.table[np.where(added, 0, rows)]).to_float()
        if added.any():
            distinct, inverse = np.unique(rows[added], return_inverse=True)
            vectors[added] = unit(self.estimate(distinct))[inverse]
        return vectors


def keep_or_write(job: "Job", role: str, inputs: tuple[object, ...], write: Callable[[Path], None]) -> Part:
    """The source's part `role` if it was made from the same `inputs` and seed, or else a new one.

    It is made among the checkpoints: threads learn other vectors each time, and a resumed run needs these.
    """
    digest = hashlib.sha256()
    for value in (*inputs, job.seed):
        digest.update(np.ravel(value).data if isinstance(value, np.ndarray) else repr(value).encode())
    part = job.store.snapshot.parts.get(role)
    if part is None or part.json("inputs.json") != digest.hexdigest():
        folder = job.checkpoints / role
        if not folder.exists():
            with atomic_folder(folder) as scratch:
                write(scratch)
                save_json(scratch / "inputs.json", digest.hexdigest())
        part = Part(folder)
    job.draft.keep(role, part)
    return part


def row_chunks(store: Store) -> list[Array]:
    return [np.arange(start, min(start + _CHUNK, store.rows)) for start in range(0, store.rows, _CHUNK)]


def entity_texts(store: Store, rows: Array) -> tuple[list[str], list[str]]:
    """Each entity's name, and its name followed by its description."""
    names = [name or "" for name in store.values("name", rows)]
    described = zip(names, store.values("description", rows), strict=True)
    return names, [f"{name} {(text or '')[:DESCRIPTION_CHARACTERS]}" for name, text in described]


def text_inputs(store: Store) -> list[Array]:
    """What changes whenever `entity_texts` does."""
    return [store.edited_rows, *(segment.part.buffer("entities.arrow") for segment in store.segments)]


def entity_links(store: Store) -> tuple[Array, Array]:
    """Subjects and objects: the edges inside the KB and its description links."""
    rows = np.arange(store.rows)
    edges, cited = store.edges(rows), store.take_lists("cited", rows)
    subjects = np.concatenate([owners_of(edges.offsets), owners_of(cited.offsets)])
    objects = np.concatenate([edges.objects, cited.values])
    kept = (objects >= 0) & ~np.isin(objects, store.removed_rows) & ~np.isin(subjects, store.removed_rows)
    return subjects[kept], objects[kept]


def learn_graph_vectors(job: "Job", settings: WalkSettings) -> Part:
    """The part with a centred DeepWalk vector for each row, learnt now unless the source has it."""
    store = job.store
    graph = undirected_adjacency(*entity_links(store), store.rows)

    def write(folder: Path) -> None:
        vectors = deepwalk(graph, settings, seed=job.seed, threads=job.threads)
        # Skip-gram vectors share one large component, which would make any two entities agree.
        linked = (np.diff(graph.offsets) > 0)[:, None]
        np.subtract(vectors, vectors.sum(axis=0) / max(linked.sum(), 1), out=vectors, where=linked)
        save_arrays(folder, vectors=np.concatenate([quantise(vectors[rows]) for rows in row_chunks(store)]))

    return keep_or_write(job, GRAPH, (*graph, settings), write)


def graph_vectors(store: Store, part: Part) -> EntityVectors:
    """An entity outside the graph has zeros. One added later has the mean of its neighbours."""
    table = part["vectors"]

    def mean_of_neighbours(rows: Array) -> Array:
        offsets, neighbours = store.take_lists("neighbours", rows)
        known = (neighbours < len(table)) & ~np.isin(neighbours, store.removed_rows)
        vectors = QuantisedVectors.of(table[np.where(known, neighbours, 0)]).to_float() * known[:, None]
        return reduce_lists(np.add, vectors, offsets)

    return EntityVectors(table, mean_of_neighbours)


def drop_unused(job: "Job", used: Container[str]) -> None:
    """Leave out the vectors that an earlier training wrote and this one does not read."""
    for role in (GRAPH, TEXT, WORDS, DOC2VEC):
        if role not in used:
            job.draft.drop(role)
