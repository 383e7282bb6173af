"""The knowledge base as a linker reads it: a base segment, overlaid by a small one of edits."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ducklink._core.arrays import Array, Ragged, join_lists, keep_in_lists, places_in, read_only, take_lists
from ducklink._core.hashing import find, find_first, hash_strings
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.static import StaticEncoder
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.errors import InputError
from ducklink.kb.name_statistics import NameStatistics, weigh
from ducklink.kb.nearest import NameSearch
from ducklink.kb.segment import Edges, Segment
from ducklink.records import Entity
from ducklink.storage.folder import Snapshot
from ducklink.text.lexicon import Lexicon
from ducklink.text.phrases import Phrases
from ducklink.text.words import Words


class Store:
    """Reads entities by row, which is an entity's number for good.

    A segment numbers its own entities by slot. An edited entity has a slot in the edits, which hides its
    slot in the base, and a removed one leaves its row empty.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        parts = snapshot.parts
        self.snapshot = snapshot
        self.encoder = StaticEncoder.load(parts["encoder"])
        self.lexicon = Lexicon(parts["lexicon"])
        self.base = Segment(parts["base"])
        self.name_statistics: NameStatistics = parts["base"].group("name_statistics", NameStatistics)
        self.edits = Segment(parts["edits"]) if "edits" in parts else None
        self.segments = [self.base, self.edits] if self.edits is not None else [self.base]
        self.edited_rows = parts["edits"]["rows"] if self.edits is not None else np.empty(0, np.int32)
        """Sorted; slot `s` of the edits is row `edited_rows[s]`."""
        self.removed_rows = self.segments[-1].part["removed"]
        self._hides_removed = len(self.removed_rows) > len(self.base.part["removed"])
        self.rows = max(len(self.base), int(self.edited_rows.max(initial=-1)) + 1)
        self.base_iri: str = snapshot.settings["base_iri"]
        # Nothing here may refer back to the store: a cycle would keep an old version's files mapped.
        self._masks = lru_cache(maxsize=8)(
            partial(_exclusion_masks, self.segments, self.rows, self.edited_rows, self.removed_rows)
        )

    def __len__(self) -> int:
        return self.rows - len(self.removed_rows)

    @property
    def name_search(self) -> NameSearch:
        """Nearest-neighbour search over `name_vectors`. It refers to the store, so it is not cached."""
        return NameSearch(self._name_index, partial(self.take, "name_vectors"), *self._renamed)

    @cached_property
    def _name_index(self) -> VectorIndex:
        return VectorIndex.load(self.base.part, "name_search")

    @cached_property
    def _renamed(self) -> tuple[Array, QuantisedVectors]:
        """The rows whose name vectors the base's index lacks, and those vectors."""
        last = self.segments[-1].part
        slots = last["renamed"] if self.edits is not None else np.empty(0, np.int64)
        return self.edited_rows[slots], QuantisedVectors.of(last["name_vectors"][slots])

    def read(self, texts: Sequence[str]) -> tuple[Words, Phrases]:
        """Split texts into words, with their normal forms and their weights in this KB."""
        words, phrases = self.lexicon.read(texts)
        return words, weigh(phrases, self.name_statistics)

    def find(self, ids: Sequence[str]) -> Array:
        """The row of each id, other id or IRI, or -1."""
        rows = self._find(ids)
        if iris := [i for i in np.flatnonzero(rows < 0).tolist() if ids[i].startswith(self.base_iri)]:
            rows[iris] = self._find([unquote(ids[i].removeprefix(self.base_iri)) for i in iris])
        return rows

    def _find(self, ids: Sequence[str]) -> Array:
        keys = hash_strings(ids)
        rows = find_first(self.base.ids, keys)
        if self.edits is not None:
            rows[places_in(self.edited_rows, rows) >= 0] = -1
            edited = find_first(self.edits.ids, keys)
            rows = np.where(edited >= 0, edited, rows)
        return rows

    def row(self, id: str) -> int:
        """The row of an id, other id or IRI. An unknown one is an `InputError`."""
        if (row := int(self.find([id])[0])) < 0:
            raise InputError(f"No entity has the id {id!r}. Check its spelling and letter case.")
        return row

    def locate(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """For each segment: the indices into `rows` of the entities that it holds, and their slots in it."""
        if self.edits is None:
            yield self.base, np.arange(len(rows)), rows
            return
        slots = places_in(self.edited_rows, rows)
        edited = slots >= 0
        yield self.base, (~edited).nonzero()[0], rows[~edited]
        yield self.edits, edited.nonzero()[0], slots[edited]

    def take(self, array: str, rows: Array) -> Array:
        """Rows of `statistics`, `specificity`, `name_vectors`, `text_vectors` or `graph_vectors`."""
        base = self.base.part[array]
        if self.edits is None:
            return base.take(rows, axis=0)
        taken = np.empty((len(rows), *base.shape[1:]), base.dtype)
        for segment, places, slots in self.locate(rows):
            taken[places] = segment.part[array][slots]
        return taken

    def take_lists(self, name: str, rows: Array) -> Ragged:
        """Rows of one of the segments' `LISTS`."""
        lists = self._take_lists([segment.lists[name] for segment in self.segments], rows)
        if name in ("neighbours", "cited") and self._hides_removed:
            return keep_in_lists(lists, self._still_there(lists.values))
        return lists

    def edges(self, rows: Array) -> Edges:
        """The outgoing edges. Relations and outside ids are numbered as in the last segment's tables."""
        edges = [segment.edges for segment in self.segments]
        objects = self._take_lists([Ragged(e.offsets, e.objects) for e in edges], rows)
        relations = self._take_lists([Ragged(e.offsets, e.relations) for e in edges], rows).values
        if self._hides_removed:
            kept = self._still_there(objects.values)
            objects, relations = keep_in_lists(objects, kept), relations[kept]
        return Edges(*objects, relations)

    def _still_there(self, objects: Array) -> Array:
        """A removal does not rewrite the lists that point at the entity, so it is masked as they are read."""
        return (objects < 0) | ~self.excluded()[1][objects.clip(0)]

    def _take_lists(self, lists: Sequence[Ragged], rows: Array) -> Ragged:
        if self.edits is None:
            return take_lists(lists[0], rows)
        located = list(self.locate(rows))
        taken = join_lists(
            [take_lists(part, slots) for part, (_, _, slots) in zip(lists, located, strict=True)]
        )
        return take_lists(taken, np.argsort(np.concatenate([places for _, places, _ in located])))

    def values(self, column: str, rows: Array) -> list[Any]:
        """Cells of the entities table."""
        values: list[Any] = [None] * len(rows)
        for segment, places, slots in self.locate(rows):
            for place, slot in zip(places.tolist(), slots.tolist(), strict=True):
                values[place] = segment.value(column, slot)
        return values

    def entity(self, row: int) -> Entity:
        """The record of the entity at `row`."""
        [cell] = (partial(s.value, slot=int(at[0])) for s, _, at in self.locate(np.array([row])) if len(at))
        return Entity(
            id=cell("id"),
            name=cell("name"),
            description=cell("description"),
            aliases=tuple(cell("aliases")),
            popularity=cell("popularity"),
            types=tuple(cell("types")),
            uri=cell("uri") or self.default_uri(cell("id")),
            other_ids=tuple(cell("other_ids")),
        )

    def default_uri(self, id: str) -> str:
        """The IRI of an entity that has no `uri` of its own."""
        return self.base_iri + quote(id, safe="")

    def excluded(self, types: tuple[str, ...] = ()) -> tuple[Array, Array]:
        """Which rows may not be answers: those removed and, if `types` are given, those with none of them.

        Returns:
            Two boolean masks of shape (rows,). The first is for the base segment's indexes, and also
            covers the rows that an edit replaces. The second holds for every segment.

        Raises:
            InputError: If no entity has one of the types.
        """
        return self._masks(types)


def _exclusion_masks(
    segments: Sequence[Segment], count: int, edited: Array, removed: Array, types: tuple[str, ...]
) -> tuple[Array, Array]:
    # Untouched pages of zeros cost no memory, so without `types` this does not grow with the KB.
    masks = (np.ones if types else np.zeros)((2, count), np.bool_)
    for key, name in zip(hash_strings(types), types, strict=True):
        typed = [s.types.values[slice(*find(s.types, key, count))] for s in segments]
        typed[0] = np.setdiff1d(typed[0], edited)
        if not len(rows := np.concatenate(typed)):
            raise InputError(f"No entity has the type {name!r}. Give a value of the KB's types column.")
        masks[:, rows] = False
    masks[:, removed] = True
    masks[0, edited] = True
    return read_only(masks[0]), read_only(masks[1])
