"""The one object that users hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeGuard

from ducklink._core.host import require_working_polars, undoing_import_effects
from ducklink._core.threads import map_in_order, usable_cores
from ducklink.batch.splitting import batches
from ducklink.candidates.listing import list_candidates
from ducklink.errors import InputError, LinkerFolderError
from ducklink.kb.labels import load_labels
from ducklink.kb.store import Store
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.mentions.detector import Detector
from ducklink.methods.registry import load_method
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.records import DEFAULT_BASE_IRI, Document, Entity, Link, Mention
from ducklink.storage.verification import Verification, verify

if TYPE_CHECKING:
    from ducklink.formats.corpus.options import CorpusOptions
    from ducklink.inspection.findings import Explanation, Member, Portrait
    from ducklink.lifecycle.edit import EditReport
    from ducklink.lifecycle.export import ExportReport
    from ducklink.training.labelled import Corpus

StrPath = str | PathLike[str]
Id = str | int
"""A whole number stands for its digits, as it does in a table."""

_RELOADING = Lock()
"""So that of two threads that edit, the slower cannot put an older version back."""


class Linker:
    """Links text to the entities of one knowledge base. Safe to use from any number of threads."""

    def __init__(self, store: Store) -> None:
        self._pipeline = Pipeline(store, Detector.load(store), load_method(store))
        self.report = ""
        """What `build` or `train` took in and what it could not use, on the linker that they return."""

    @classmethod
    @undoing_import_effects()
    def load(cls, folder: StrPath) -> "Linker":
        """Open a linker folder. It keeps answering from this version, whatever is written there later."""
        return cls(Store(open_upgraded(Path(folder).absolute())))

    @classmethod
    @undoing_import_effects()
    def build(
        cls,
        *sources: object,
        out: StrPath,
        encoder: StrPath | None = None,
        base_iri: str = DEFAULT_BASE_IRI,
        seed: int = 0,
        threads: int | None = None,
        fresh: bool = False,
        **options: Any,
    ) -> "Linker":
        """Make a linker folder from a knowledge base, and return the linker. Its `report` says what was read.

        Args:
            sources: Files, folders, data frames or graphs.
            out: The folder to write. A linker that is there keeps its labels, training and edits.
            encoder: A Model2Vec model's name or folder, in place of the English default.
            base_iri: What stands before the id of an entity with no `uri`.
            seed: With one thread, the same seed gives the same linker.
            threads: By default, every core.
            fresh: Discard the labels, training and edits of the linker in `out`.
            options: How to read the sources: the fields of `SourceOptions`.
        """
        from ducklink.formats.kb.options import SourceOptions
        from ducklink.lifecycle.build import build

        require_working_polars()
        report = build(
            sources,
            Path(out),
            SourceOptions(**options),
            encoder=None if encoder is None else str(encoder),
            base_iri=base_iri,
            seed=seed,
            threads=_threads(threads),
            fresh=fresh,
        )
        return cls._written(out, str(report))

    @undoing_import_effects()
    def train(
        self,
        train: "Corpus" = (),
        dev: "Corpus" = (),
        *,
        out: StrPath,
        method: str = "hybrid",
        preset: str = "default",
        config: Mapping[str, Any] | None = None,
        seed: int = 0,
        threads: int | None = None,
        reading: "CorpusOptions | None" = None,
    ) -> "Linker":
        """Write and return a linker that has learnt from labelled files or documents, or the KB alone."""
        from ducklink.lifecycle.train import learn
        from ducklink.training.labelled import read_labelled

        lines = learn(
            self.store,
            Path(out),
            read_labelled(train, reading),
            read_labelled(dev, reading),
            method=method,
            preset=preset,
            config=config or {},
            seed=seed,
            threads=_threads(threads),
        )
        return Linker._written(out, "\n".join(lines))

    @undoing_import_effects()
    def add(self, *sources: object, **options: Any) -> "EditReport":
        """Add or update entities, aliases, edges and relations, in the folder and in this linker."""
        from ducklink.formats.kb.options import SourceOptions
        from ducklink.lifecycle import edit

        require_working_polars()
        report = edit.add(self.path, sources, SourceOptions(**options))
        self._reload()
        return report

    @undoing_import_effects()
    def remove(
        self,
        *ids: Id | Iterable[Id],
        aliases: object = None,
        edges: object = None,
        clear: str | Iterable[str] = (),
        **options: Any,
    ) -> "EditReport":
        """Remove entities, aliases or edges, in the folder and in this linker.

        Args:
            ids: The entities to remove, with their aliases, edges and labels.
            aliases: A table of aliases to remove, in any form that `add` reads.
            edges: The same for edges.
            clear: Columns to empty, such as "description". The entities `ids` then stay.
            options: How to read the tables: the fields of `SourceOptions`.
        """
        from ducklink.formats.kb.options import SourceOptions
        from ducklink.lifecycle import edit

        require_working_polars()
        listed = [_id(id) for some in ids for id in (some if _are_many(some) else [some])]
        columns = [clear] if isinstance(clear, str) else list(clear)
        report = edit.remove(self.path, listed, aliases, edges, SourceOptions(**options), columns)
        self._reload()
        return report

    @undoing_import_effects()
    def compact(self, *, threads: int | None = None) -> str:
        """Merge the edits into the indexes, and erase what was removed. Returns a line for the user."""
        from ducklink.lifecycle import edit

        require_working_polars()
        message = edit.compact(self.path, threads=_threads(threads))
        self._reload()
        return message

    @undoing_import_effects()
    def export(self, out: StrPath) -> "ExportReport":
        """Write the KB as it stands, as tables that `build` reads back, and the labels that the linker holds.

        Args:
            out: A new or empty folder, or an earlier export.
        """
        from ducklink.lifecycle.export import export

        require_working_polars()
        return export(self.store, Path(out))

    def verify(self) -> Verification:
        """Check every byte of the linker's folder as it is now. A `DucklinkError` names any damaged file."""
        return verify(self.path)

    def _reload(self) -> None:
        """Calls that are under way finish on the version that they began with."""
        with _RELOADING:
            self._pipeline = Linker.load(self.path)._pipeline

    @classmethod
    def _written(cls, folder: StrPath, report: str) -> "Linker":
        linker = cls.load(folder)
        linker.report = report
        linker.warm_up()
        return linker

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the folder's path and version, not a copy of its contents."""
        return _reopen, (self.path, self.version)

    def __len__(self) -> int:
        return len(self.store)

    def __repr__(self) -> str:
        return f"<Linker {str(self.path)!r}: {len(self):,} entities, {self.method}>"

    @property
    def store(self) -> Store:
        return self._pipeline.store

    @property
    def path(self) -> Path:
        return self.store.snapshot.path

    @property
    def version(self) -> str:
        """Changes with every build, edit and training run."""
        return self.store.snapshot.version

    @property
    def method(self) -> str:
        return self.store.snapshot.settings["method"]

    def link(
        self,
        text: str,
        *,
        spans: Iterable[tuple[int, int]] | None = None,
        nil: bool = True,
        top_k: int = 0,
        types: str | Iterable[str] | None = None,
    ) -> list[Link]:
        """Resolve `spans`, each a (start, end), or find the mentions in `text` and resolve those."""
        document = Document(text, None if spans is None else [_mention(span) for span in spans])
        return self._pipeline.link([document], self._options(nil, top_k, types))[0]

    def link_many(
        self,
        documents: Iterable[str | Document],
        *,
        nil: bool = True,
        top_k: int = 0,
        types: str | Iterable[str] | None = None,
        threads: int | None = None,
    ) -> Iterator[list[Link]]:
        """The links of each document, in order. It reads only a little ahead, and uses every core."""
        if isinstance(documents, str | Document):
            raise InputError("link_many takes many texts. Put this one in a list, or call link.")
        pipeline, options = self._pipeline, self._options(nil, top_k, types)
        work = batches(d if isinstance(d, Document) else Document(d) for d in documents)
        return chain.from_iterable(
            map_in_order(lambda batch: pipeline.link(batch, options), work, _threads(threads))
        )

    def explain(
        self,
        document: str | Document,
        *,
        focus: tuple[int, int] | None = None,
        nil: bool = True,
        top_k: int = 5,
        types: str | Iterable[str] | None = None,
    ) -> "list[Explanation]":
        """Each link, or only that of the span `focus`, with the evidence for its `top_k` best candidates."""
        from ducklink.inspection.explaining import explain

        document = document if isinstance(document, Document) else Document(document)
        return list(explain(self._pipeline, document, self._options(nil, top_k, types), focus))

    def portrait(self, id: Id, *, count: int = 10) -> "Portrait":
        """An entity with up to `count` edges each way, and its nearest neighbours by text and by graph."""
        from ducklink.inspection.portraits import portray

        return portray(self.store, self.store.row(_id(id)), count)

    def near_box(self, relation: str, *, count: int = 10) -> "list[Member]":
        """The entities nearest the box of a relation, given by its id or its name. It needs training."""
        from ducklink.inspection.boxes import members

        return members(self.store, relation, count)

    def search(self, name: str, *, limit: int = 10) -> list[Entity]:
        """The entity that has `name` for an id, then those with a name like it, highest prior first."""
        [named] = next(self.candidates([Document(name, [Mention(0, len(name))])])) if name else [[]]
        ids = dict.fromkeys(id for id in (*self.resolve([name]), *named) if id is not None)
        return [self.entity(id) for id in list(ids)[:limit]]

    def candidates(self, documents: Iterable[Document]) -> Iterator[list[list[str]]]:
        """For each mention of each document, the ids that are considered, highest prior first."""
        labels = load_labels(self.store.snapshot)
        return chain.from_iterable(list_candidates(self.store, labels, batch) for batch in batches(documents))

    def entity(self, id: Id) -> Entity:
        """Look an entity up by its id, another id of it, or its IRI."""
        return self.store.entity(self.store.row(_id(id)))

    def resolve(self, ids: Iterable[Id]) -> list[str | None]:
        """The entity's own id for each id, other id or IRI; `None` where the KB has no such entity."""
        if not _are_many(ids):
            raise InputError("resolve takes many ids. Put this one in a list, or call entity.")
        rows = self.store.find([*map(_id, ids)])
        own = iter(self.store.values("id", rows[rows >= 0]))
        return [next(own) if row >= 0 else None for row in rows.tolist()]

    def seen(self, ids: Sequence[str]) -> list[bool]:
        """Whether each entity was a label in training."""
        labels = load_labels(self.store.snapshot)
        return (labels.entities.of(self.store.find(ids)) > 0).tolist() if labels else [False] * len(ids)

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that the first real call is quick."""
        from ducklink._core import progress

        with progress.task("Preparing to link"):
            rows = self.store.base.names.entities[:1]
            name = self.store.values("name", rows)[0] or "Name"
            text = f"{name} and {name} (ZQ) met an unlisted thing."
            spans = [Mention(0, len(name)), Mention(len(text) - 15, len(text) - 1)]
            self._pipeline.link([Document(text), Document(text, spans)], LinkOptions())

    def _options(self, nil: bool, top_k: int, types: str | Iterable[str] | None) -> LinkOptions:
        if top_k < 0:
            raise InputError(f"top_k is {top_k}. Give 0 for no alternatives, or more.")
        wanted = (types,) if isinstance(types, str) else tuple(sorted(types or ()))
        self.store.excluded(wanted)  # An unknown type is an error even where there is nothing to link.
        return LinkOptions(nil, top_k, wanted)


def _reopen(folder: Path, version: str) -> Linker:
    linker = Linker.load(folder)
    if linker.version != version:
        raise LinkerFolderError(
            f"{folder} has changed since this linker was loaded from it, so the version that was pickled is "
            "gone. Load the linker again before you send it, or send one loaded from a copy of the folder."
        )
    return linker


def _id(id: object) -> str:
    if isinstance(id, bool) or not isinstance(id, str | Integral):
        raise InputError(f"The id {id!r} is a {type(id).__name__}. Give a str or a whole number.")
    return str(id)


def _are_many(ids: object) -> TypeGuard[Iterable[object]]:
    return isinstance(ids, Iterable) and not isinstance(ids, str | bytes)


def _mention(span: tuple[int, int]) -> Mention:
    try:
        start, end = span
    except (TypeError, ValueError):
        raise InputError(f"The span {span!r} is not a (start, end). Give spans as in [(5, 10)].") from None
    return Mention(start, end)


def _threads(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}. Give 1 or more, or leave it out to use every core.")
    return threads or usable_cores()
