"""`Linker`, the public interface: load or build a linker, link text with it, and train or edit it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

from ducklink._core.host import require_working_polars, undoing_import_effects
from ducklink._core.threads import map_in_order, usable_cores
from ducklink.batch.splitting import batches
from ducklink.candidates.listing import list_candidates
from ducklink.errors import InputError, LinkerFolderError
from ducklink.kb.labels import load_labels
from ducklink.kb.store import Store
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.matching.matcher import Match, Matcher
from ducklink.mentions.detector import Detector
from ducklink.mentions.rulings import Rulebook
from ducklink.methods.registry import load_method
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.records import (
    DEFAULT_BASE_IRI,
    Document,
    Entity,
    Link,
    Mention,
    checked_fields,
    require_probability,
)
from ducklink.storage.verification import Verification, verify

if TYPE_CHECKING:
    from ducklink.formats.corpus.options import CorpusOptions
    from ducklink.inspection.findings import Explanation, Member, Portrait
    from ducklink.lifecycle.edit import EditReport
    from ducklink.lifecycle.export import ExportReport
    from ducklink.training.labelled import Corpus

StrPath = str | PathLike[str]
Frame = TypeVar("Frame")
Id = str | int
"""A whole number stands for its digits, as it does in a table."""

_RELOADING = Lock()
"""Keeps the slower of two editing threads from putting an older version back."""


class Linker:
    """Links text to the entities of one knowledge base. Safe to use from any number of threads."""

    def __init__(self, store: Store) -> None:
        self._pipeline = Pipeline(store, Detector.load(store), load_method(store), Rulebook.load(store))
        self.report = ""
        """What `build` or `train` took in and what it could not use, on the linker that they return."""

    @classmethod
    @undoing_import_effects()
    def load(cls, folder: StrPath) -> "Linker":
        """Open a linker folder. It keeps answering from this version, whatever is written there later.

        Args:
            folder: What `build` or `train` wrote, in this or an earlier release. It may be read-only.

        Raises:
            DucklinkError: If it is no linker, or a quick check finds damage. `verify` checks every byte.
        """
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
        """Train a new linker from this one, and return it. Its `report` says what was learnt.

        Args:
            train: Labelled files or `Document`s. Without any, it learns from the KB alone.
            dev: The same, to tune and calibrate on. By default some of `train` is held out.
            out: The folder to write. It may be this linker's own.
            method: "hybrid", "duck", "feedforward" or "end2end".
            preset: One of the method's named settings.
            config: Changes to the preset, nested as its settings are.
            seed: With one thread, the same seed gives the same linker.
            threads: By default, every core.
            reading: How to read the labelled files.
        """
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
        """Add or update entities, aliases, edges and relations, in the folder and in this linker.

        Args:
            sources: Anything that `build` reads. An entity whose id exists is updated.
            options: How to read the sources: the fields of `SourceOptions`.
        """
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
        """Merge the edits into the indexes, and erase what was removed. Returns a line for the user.

        Args:
            threads: By default, every core.
        """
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
        """The knowledge base of the version that is loaded. It is internal, and may change in any release."""
        return self._pipeline.store

    @property
    def path(self) -> Path:
        """The linker's folder."""
        return self.store.snapshot.path

    @property
    def version(self) -> str:
        """An identifier that changes with every build, edit and training run."""
        return self.store.snapshot.version

    @property
    def method(self) -> str:
        """The name of the method that scores candidates, such as "hybrid"."""
        return self.store.snapshot.settings["method"]

    def link(
        self,
        text: str,
        *,
        spans: Iterable[tuple[int, int]] | None = None,
        nil: bool = True,
        top_k: int = 0,
        types: str | Iterable[str] | None = None,
        min_score: float | None = None,
        unknown: bool = False,
        fields: str | Iterable[str] = (),
    ) -> list[Link]:
        """Link the mentions in one text.

        Args:
            text: The text.
            spans: The mentions as (start, end), in code points with the end excluded. By default they are
                detected.
            nil: Whether a given span may be answered with "not in the KB", which has `entity=None`.
            top_k: How many of the likeliest answers each link lists in `alternatives`.
            types: Link only to entities with one of these values in the KB's `types` column.
            min_score: The least score of a link. In raw text it is 0.35 by default. A given span whose best
                candidate scores less is answered with NIL, unless `nil` is off.
            unknown: Whether raw text also yields the names that the KB lacks, as NIL.
            fields: What else each link carries of its entity: "uri", "types" or both.

        Returns:
            A link for each given span, in the order given; or for each detected mention, in text order.
        """
        document = Document(text, None if spans is None else [_mention(span) for span in spans])
        options = self._options(nil, top_k, types, min_score, unknown, fields)
        return self._pipeline.link([document], options)[0]

    def link_many(
        self,
        documents: Iterable[str | Document],
        *,
        nil: bool = True,
        top_k: int = 0,
        types: str | Iterable[str] | None = None,
        min_score: float | None = None,
        unknown: bool = False,
        fields: str | Iterable[str] = (),
        threads: int | None = None,
    ) -> Iterator[list[Link]]:
        """Link a stream of texts, much faster than one by one and with the same answers.

        Args:
            documents: Texts, or `Document`s with their own mentions. They are read only a little ahead.
            nil, top_k, types, min_score, unknown, fields: As for `link`.
            threads: By default, every core.

        Returns:
            An iterator with each document's links, in order. After an error it yields nothing more, so the
            results before the error always belong to the first documents.
        """
        if isinstance(documents, str | Document):
            raise InputError("link_many takes many texts. Put this one in a list, or call link.")
        if hasattr(documents, "columns"):
            raise InputError(
                "link_many takes texts, not a data frame. Pass its column of texts, or call match for a "
                "column of names."
            )
        pipeline, options = self._pipeline, self._options(nil, top_k, types, min_score, unknown, fields)
        work = batches(d if isinstance(d, Document) else Document(d) for d in documents)
        return chain.from_iterable(
            map_in_order(lambda batch: pipeline.link(batch, options), work, _threads(threads))
        )

    def suggest(
        self, documents: Iterable[str | Document], *, count: int = 100, threads: int | None = None
    ) -> list[Document]:
        """Choose the mentions that are most worth labelling.

        Args:
            documents: Texts, or `Document`s to choose among the mentions of. Any labels are ignored.
            count: How many mentions to choose.
            threads: By default, every core.

        Returns:
            Partial documents that hold only the chosen mentions, in the order given. A mention's `extra` has
            its `rank`, the `occurrences` of its name, and the linker's `alternatives`.
        """
        from ducklink.suggestion.documents import suggest

        if isinstance(documents, str | Document):
            raise InputError("suggest takes many texts. Put this one in a list.")
        documents = (d if isinstance(d, Document) else Document(d) for d in documents)
        return suggest(self.store, partial(self.link_many, threads=threads), documents, count)

    @undoing_import_effects()
    def match(
        self,
        frame: Frame,
        column: str,
        *,
        context: str | Iterable[str] = (),
        types: str | Iterable[str] | None = None,
        min_score: float | None = None,
        fields: str | Iterable[str] = (),
        threads: int | None = None,
    ) -> Frame:
        """Match a column of names to the knowledge base, each row by itself.

        Args:
            frame: A pandas or polars `DataFrame`, or an Arrow `Table`. It is left as it is.
            column: The column that holds the names.
            context: Columns whose cells help to tell namesakes apart, such as a city or a country.
            types, fields: As for `link`.
            min_score: The least score of a match, in place of 0.9. A row that scores less gets no `entity`.
            threads: By default, every core.

        Returns:
            A frame of the same kind, with the same rows and columns, and then `entity`, `name`, `score`,
            `status` ("match", "review" or "none"), and the likeliest entity whatever the status: `candidate`,
            `candidate_name` and `candidate_score`. Your own column of such a name becomes `input_NAME`.
        """
        from ducklink.matching.frames import match_frame

        options = self._options(True, 0, types, min_score, fields=fields)
        others = [context] if isinstance(context, str) else list(context or ())
        matcher = Matcher(self._pipeline, options)
        return match_frame(matcher, frame, column, others, options.fields, _threads(threads))

    def match_many(
        self, rows: Iterable[Document], *, threads: int | None = None, **options: Any
    ) -> Iterator[Match]:
        """`match` for a stream of rows, with the options of `link`. It is internal, and may change."""
        return Matcher(self._pipeline, self._options(**options)).match_many(rows, _threads(threads))

    def explain(
        self,
        document: str | Document,
        *,
        focus: tuple[int, int] | None = None,
        nil: bool = True,
        top_k: int = 5,
        types: str | Iterable[str] | None = None,
        min_score: float | None = None,
        unknown: bool = False,
    ) -> "list[Explanation]":
        """Link a document, and give the evidence for each answer.

        Args:
            document: A text, or a `Document` with its own mentions.
            focus: The (start, end) of the only span to explain. If these words of a raw text got no link,
                the explanation says why, and what they would get as a given span.
            nil, types, min_score, unknown: As for `link`.
            top_k: How many candidates of each mention to explain.
        """
        from ducklink.inspection.explaining import explain

        document = document if isinstance(document, Document) else Document(document)
        options = self._options(nil, top_k, types, min_score, unknown)
        return list(explain(self._pipeline, document, options, focus))

    def portrait(self, id: Id, *, count: int = 10) -> "Portrait":
        """Describe an entity: its record, its edges, and its nearest neighbours by text and by graph.

        Args:
            id: Its id, another id of it, or its IRI.
            count: The most edges each way, and the most neighbours of each kind.
        """
        from ducklink.inspection.portraits import portray

        return portray(self.store, self.store.row(_id(id)), count)

    def near_box(self, relation: str, *, count: int = 10) -> "list[Member]":
        """The entities nearest a relation's box, in a linker that was trained with boxes.

        Args:
            relation: The relation's id or name.
            count: How many entities to list.
        """
        from ducklink.inspection.boxes import members

        return members(self.store, relation, count)

    def search(self, name: str, *, limit: int = 10) -> list[Entity]:
        """Find entities by name.

        Args:
            name: An id, a name, or a name with a qualifier, such as "Springfield, Oregon".
            limit: The most entities to list.

        Returns:
            The entity with this id, those that the qualifier fits, then similar names, highest prior first.
        """
        from ducklink.inspection.search import search

        return search(self.store, name, limit)

    def candidates(self, documents: Iterable[Document]) -> Iterator[list[list[str]]]:
        """Run candidate generation alone.

        Args:
            documents: `Document`s with their own mentions.

        Returns:
            For each document, a list for each mention of its candidates' ids, highest prior first.
        """
        labels = load_labels(self.store.snapshot)
        return chain.from_iterable(list_candidates(self.store, labels, batch) for batch in batches(documents))

    def entity(self, id: Id) -> Entity:
        """Look an entity up by its id, another id of it, or its IRI. An unknown id is an `InputError`."""
        return self.store.entity(self.store.row(_id(id)))

    def resolve(self, ids: Iterable[Id]) -> list[str | None]:
        """The entity's own id for each id, other id or IRI; `None` where the KB has no such entity."""
        if not _are_many(ids):
            raise InputError("resolve takes many ids. Put this one in a list, or call entity.")
        rows = self.store.find([*map(_id, ids)])
        own = iter(self.store.values("id", rows[rows >= 0]))
        return [next(own) if row >= 0 else None for row in rows.tolist()]

    def seen(self, ids: Sequence[str]) -> list[bool]:
        """For each id, whether its entity was a label in training."""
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

    def _options(
        self,
        nil: bool,
        top_k: int,
        types: str | Iterable[str] | None,
        min_score: float | None = None,
        unknown: bool = False,
        fields: str | Iterable[str] = (),
    ) -> LinkOptions:
        require_probability(min_score)
        if top_k < 0:
            raise InputError(f"top_k is {top_k}. Give 0 for no alternatives, or more.")
        wanted = (types,) if isinstance(types, str) else tuple(sorted(types or ()))
        self.store.excluded(wanted)  # An unknown type is an error even where there is nothing to link.
        return LinkOptions(nil, top_k, wanted, min_score, unknown, checked_fields(fields))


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
