"""DUCK's view of an entity or a mention: the relations that it has, or seems to have."""

from collections.abc import Iterable

from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import Box, Member, Relative
from ducklink.kb.store import Store
from ducklink.methods.duck.analysis import BoxSpace, NearBox, similar_relation_sets

_CONTEXT_CHARACTERS = 5_000
"""Read on either side of a mention, so that explaining all of a long text takes linear time."""


class Boxes:
    """A linker's boxes. One that was not trained with any has none near anything."""

    def __init__(self, store: Store) -> None:
        self._space = BoxSpace.load(store) if BoxSpace.exists(store) else None

    def near_mention(self, text: str, start: int, end: int, count: int) -> list[Box]:
        if self._space is None:
            return []
        origin = max(start - _CONTEXT_CHARACTERS, 0)
        passage = text[origin : end + _CONTEXT_CHARACTERS]
        return _boxes(self._space.boxes_near_mention(passage, start - origin, end - origin, count))

    def near_entity(self, id: str, count: int) -> list[Box]:
        return _boxes(self._space.boxes_near_entity(id, count)) if self._space else []

    def missing(self, id: str, count: int) -> list[Box]:
        return _boxes(self._space.missing_relations(id, count)) if self._space else []


def _boxes(found: Iterable[NearBox]) -> list[Box]:
    return [Box(box.name, box.distance, box.stated) for box in found]


def members(store: Store, box: str, count: int) -> list[Member]:
    connections, found = Connections(store), BoxSpace.load(store).entities_near_box(box, count)
    return [Member(connections.named(store.row(near.entity)), near.distance, near.stated) for near in found]


def relatives(store: Store, id: str, count: int) -> list[Relative]:
    connections, found = Connections(store), similar_relation_sets(store, id, count)
    return [
        Relative(connections.named(store.row(other.entity)), other.shared, other.differing) for other in found
    ]
