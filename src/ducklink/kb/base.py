"""Write the base segment in stages. Each reads what the earlier ones wrote, so a killed run can resume."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, join_lists, keep_in_lists, take_lists
from ducklink._core.native_threads import native_threads
from ducklink._core.stored import by_stored_name, stored_names
from ducklink._core.threads import map_in_order
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.static import StaticEncoder
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.kb import indexing, neighbours
from ducklink.kb.names import NameIndex
from ducklink.kb.profiles import Profiler, Profiles, centre_of
from ducklink.kb.rows import Rows
from ducklink.kb.usage import empty_usage
from ducklink.storage.atomic import flush
from ducklink.storage.parts import Part, save_arrays
from ducklink.text.lexicon import Lexicon

_PROFILED_AT_ONCE = 1 << 13
_CENTRE_SAMPLE = 10_000
_CACHED_WORDS = 1 << 20
"""Tokenising is the one part of profiling that threads cannot share, so no word should need it twice."""
_VECTORS = ("name_vectors", "text_vectors")


class Spent(NamedTuple):
    cpu_seconds: float
    wall_seconds: float


class Inherited(NamedTuple):
    """What a new base takes over from an old one, so that all that was trained on the old one still fits."""

    centre: Array
    popularity_unit: Array
    graph_vectors: Array | None
    """By row; it may end before the new base does. With `None` the graph is walked again."""


@dataclass
class BaseWriter:
    """`work` holds the growing segment, and a mark for each stage that is finished."""

    work: Path
    encoder: StaticEncoder
    lexicon_part: Callable[[], Part]
    """Called once the sources have been read, since they may say which language they are in."""
    seed: int
    threads: int
    inherited: Inherited | None = None
    spent: dict[str, Spent] = field(default_factory=dict)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.lexicon_part(), _CACHED_WORDS)

    @property
    def folder(self) -> Path:
        return self.work / "base"

    def write(self, read: Callable[[], Rows]) -> Part:
        """`read` is not called if an earlier run has stored the records."""
        stages: dict[str, Callable[[], None]] = {
            "records": lambda: self._records(read()),
            "names": self._names,
            "profiles": self._profiles,
            "vector index": self._vector_index,
            "graph": self._graph,
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, stage in stages.items():
            if (mark := self.work / f"{name}.done").exists():
                progress.note(f"Kept from the interrupted run: {name}.")
                continue
            cpu, wall = time.process_time(), time.perf_counter()
            with native_threads(1):
                stage()
            flush(self.work)
            mark.touch()
            self.spent[name] = Spent(time.process_time() - cpu, time.perf_counter() - wall)
        return Part(self.folder)

    def _stored(self, name: str) -> Array:
        """Only this file is mapped: others may be half written."""
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))

    def _lists(self, name: str, values: str = "values") -> Ragged:
        return Ragged(self._stored(f"{name}.offsets"), self._stored(f"{name}.{values}"))

    def _records(self, kb: Rows) -> None:
        count = len(kb.entities)
        with progress.task("Storing the records"):
            indexing.write_records(self.folder, kb, np.arange(count))
        if self.inherited:
            centre, unit, _ = self.inherited
        else:
            sample = kb.entities.gather_every(-(-count // _CENTRE_SAMPLE))
            centre = centre_of(self.encoder, *indexing.texts_of(sample))
            unit = np.array([indexing.popularity_unit(kb.entities)])
        removed = kb.entities["id"].is_null().arg_true().to_numpy().astype(np.int32)
        save_arrays(self.folder, centre=centre, popularity_unit=unit, removed=removed)
        in_degrees = np.bincount(kb.edges.objects[kb.edges.objects >= 0], minlength=count)
        save_arrays(self.work, uncited=indexing.count_statistics(kb, unit[0], in_degrees))

    def _names(self) -> None:
        statistics = np.load(self.work / "uncited.npy")
        with progress.task("Indexing names"):
            names, first_names, name_statistics = indexing.index_entities(
                self.lexicon, indexing.read_records(self.folder), np.arange(len(statistics)), statistics
            )
        save_arrays(self.folder, names=names, first_names=first_names, name_statistics=name_statistics)
        # A part of their own, which the next stage can open whatever else a kill left unfinished.
        (self.work / "names").mkdir(exist_ok=True)
        Part(self.folder).link_into(self.work / "names")

    def _profiles(self) -> None:
        edges = self._lists("edges", "objects")
        count = len(edges.offsets) - 1
        names = Part(self.work / "names").group("names", NameIndex)
        usage = empty_usage(count)
        encoder = StaticEncoder(
            self.encoder.tokenizer, self.encoder.table, self.encoder.scales, _CACHED_WORDS
        )
        profiler = Profiler(encoder, self.lexicon, names, self._stored("centre"), usage)

        def profile(chunk: tuple[pl.DataFrame, Array]) -> Profiles:
            return indexing.profile_entities(profiler, *chunk, take_lists(edges, chunk[1]))

        lists: dict[str, list[Ragged]] = {
            name: [] for name in stored_names(Profiles).values() if name not in _VECTORS
        }
        with ExitStack() as stack:
            advance = stack.enter_context(progress.task("Reading descriptions", count))
            files = {name: stack.enter_context(self._vector_file(name, count)) for name in _VECTORS}
            for profiles in map_in_order(profile, self._chunks(), self.threads):
                for name, file in files.items():
                    file.write(by_stored_name(profiles)[name])
                for name, pieces in lists.items():
                    pieces.append(by_stored_name(profiles)[name])
                advance(len(profiles.name_vectors))
        for name in list(lists):
            save_arrays(self.folder, **{name: join_lists(lists.pop(name))})
        links = np.bincount(self._stored("cited.values"), minlength=count)
        statistics = indexing.with_description_links(np.load(self.work / "uncited.npy"), links)
        save_arrays(self.folder, statistics=statistics, usage=usage)

    def _chunks(self) -> Iterator[tuple[pl.DataFrame, Array]]:
        first = 0
        for batch in indexing.read_records(self.folder):
            for entities in batch.iter_slices(_PROFILED_AT_ONCE):
                yield entities, np.arange(first, first + len(entities))
                first += len(entities)

    def _vector_file(self, name: str, count: int) -> BinaryIO:
        """An array's file with its header written, for the rows to be appended to."""
        file = (self.folder / f"{name}.npy").open("wb")
        header: dict[str, Any] = {"descr": "|i1", "fortran_order": False, "shape": (count, self.encoder.dim)}
        np.lib.format.write_array_header_1_0(file, header)
        return file

    def _vector_index(self) -> None:
        vectors = self._stored("name_vectors")
        VectorIndex.write(
            self.folder,
            "name_search",
            len(vectors),
            lambda rows: QuantisedVectors.of(vectors[rows]).to_float(),
            seed=self.seed,
            threads=self.threads,
            shortlisting=True,
        )

    def _graph(self) -> None:
        with progress.task("Finding neighbours"):
            graph = self._adjacency()
            degrees = np.diff(graph.offsets)
            specificity = neighbours.specificity(degrees, len(degrees))
            nearest = neighbours.nearest_neighbours(
                graph, neighbours.subjects_of(self._stored("text_vectors")), self.threads
            )
            save_arrays(self.folder, neighbours=nearest, specificity=specificity)
            del graph
        if self.inherited and (old := self.inherited.graph_vectors) is not None:
            vectors = np.pad(old, ((0, len(degrees) - len(old)), (0, 0))) * (degrees > 0)[:, None]
        else:
            vectors = neighbours.walk_core(
                neighbours.walked_graph(nearest), seed=self.seed, threads=self.threads
            )
        neighbours.spread(vectors, nearest, specificity)
        save_arrays(self.folder, graph_vectors=vectors)

    def _adjacency(self) -> Ragged:
        edges = self._lists("edges", "objects")
        outgoing = [keep_in_lists(edges, edges.values >= 0), self._lists("cited")]
        rows = np.arange(len(edges.offsets) - 1, dtype=np.int32)
        subjects = np.concatenate([np.repeat(rows, np.diff(lists.offsets)) for lists in outgoing])
        objects = np.concatenate([lists.values for lists in outgoing])
        del outgoing, edges
        return undirected_adjacency(subjects, objects, len(rows))
