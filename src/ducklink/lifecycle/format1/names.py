"""Index the names of a format 1 folder afresh: it knew no word forms, and kept names as plain letters."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, join_lists
from ducklink.kb import indexing
from ducklink.kb.name_statistics import NameStatistics
from ducklink.kb.profiles import entity_terms
from ducklink.kb.store import Store
from ducklink.kb.usage import count_usage
from ducklink.lifecycle.format1.models import blended_with_shipped
from ducklink.lifecycle.labels import with_labels_indexed
from ducklink.lifecycle.roles import is_trained
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part
from ducklink.text.languages import lexicon_part
from ducklink.text.lexicon import Lexicon
from ducklink.weights import SHIPPED

_TERMS = ("name_terms", "alias_terms", "text_terms")
_READ_AT_ONCE, _CACHED_WORDS = 1 << 13, 1 << 20


def upgrade_names(snapshot: Snapshot) -> Snapshot:
    """A trained linker keeps its models. An untrained one gets those that are fitted to the new index."""
    progress.note(
        f"{snapshot.path} is from an earlier release, and its names are indexed anew each time it is opened. "
        "`ducklink compact` stores the result."
    )
    lexicon, base = Lexicon(lexicon_part("en"), _CACHED_WORDS), snapshot.parts["base"]
    usage = np.zeros_like(base["usage"])
    with progress.task("Indexing names"):
        base = _reindexed(base, lexicon, np.arange(len(base["statistics"])), None, usage).with_arrays(
            usage=usage
        )
        snapshot = snapshot.with_parts(base=base, lexicon=lexicon.part)
        if (edits := snapshot.parts.get("edits")) is not None:
            statistics = base.group("name_statistics", NameStatistics)
            snapshot = snapshot.with_parts(edits=_reindexed(edits, lexicon, edits["rows"], statistics, None))
    if is_trained(snapshot.settings):
        detector, shipped = snapshot.parts["detector"], Part(SHIPPED / "detector")
        detector = detector.with_files_of(shipped.without("spans", "links"))
        ranker = blended_with_shipped(snapshot.parts["ranker"])
        return with_labels_indexed(Store(snapshot.with_parts(detector=detector, ranker=ranker)))
    return snapshot.with_parts(ranker=Part(SHIPPED / "ranker"), detector=Part(SHIPPED / "detector"))


def _reindexed(
    segment: Part, lexicon: Lexicon, rows: Array, of_base: NameStatistics | None, usage: Array | None
) -> Part:
    statistics = indexing.with_description_links(segment["statistics"], np.zeros(len(rows)))
    names, first_names, weighing = indexing.index_entities(
        lexicon, _records(segment), rows, statistics, of_base
    )
    pieces: list[tuple[Ragged, ...]] = []
    for entities in _records(segment):
        (_, own), (words, text) = map(lexicon.read, indexing.texts_of(entities))
        first_aliases, aliases = indexing.aliases_of(entities)
        pieces.append(
            entity_terms(own, lexicon.read(aliases)[1], first_aliases, text, lexicon.rarities(words.keys))
        )
        if usage is not None:
            count_usage(usage, own, text)
    terms = dict(zip(_TERMS, map(join_lists, zip(*pieces, strict=True)), strict=True))
    segment = segment.without("names").with_arrays(names=names, first_names=first_names, **terms)
    return segment if of_base else segment.with_arrays(name_statistics=weighing)


def _records(segment: Part) -> Iterator[pl.DataFrame]:
    table = pa.ipc.open_file(pa.py_buffer(segment.buffer("entities.arrow"))).read_all()
    for start in range(0, max(len(table), 1), _READ_AT_ONCE):
        yield pl.DataFrame(table.slice(start, _READ_AT_ONCE))
