"""`nlp.add_pipe("ducklink", config={"linker": FOLDER})`

spaCy imports this module whenever it makes a pipeline, so the linker itself is imported only when needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.tokens.underscore import Underscore
from spacy.util import filter_spans, minibatch

from ducklink.errors import InputError
from ducklink.records import Document, Link, Mention, require_probability

if TYPE_CHECKING:
    from ducklink.linker import Linker

NIL = "NIL"
"""The `kb_id_` of a mention that is not in the KB, as spaCy's own linker writes it."""
Mentions = Literal["auto", "ents", "find"]

_SAVED_LINKER = "linker"

Span.set_extension("ducklink_score", default=None, force=True)
Span.set_extension("ducklink_name", default=None, force=True)
Span.set_extension("ducklink_alternatives", default=None, force=True)


@Language.factory(
    "ducklink",
    default_config={
        "linker": None,
        "mentions": "auto",
        "nil": True,
        "top_k": 5,
        "types": [],
        "min_score": None,
        "unknown": False,
        "label": "ENTITY",
        "spans_key": "ducklink",
    },
    assigns=["doc.ents", "doc.spans", "token.ent_kb_id"],
)
def make_component(
    nlp: Language,
    name: str,
    linker: str | None,
    mentions: Mentions,
    nil: bool,
    top_k: int,
    types: list[str],
    min_score: float | None,
    unknown: bool,
    label: str,
    spans_key: str,
) -> "Component":
    """spaCy's factory for the component.

    Args:
        nlp, name: Given by spaCy.
        linker: The linker folder.
        mentions: "ents" links `doc.ents`, "find" detects mentions, "auto" links `doc.ents` if set.
        nil, top_k, types, min_score, unknown: As for `Linker.link`.
        label: The entity label of the mentions that it detects.
        spans_key: The key of `doc.spans` that gets the linked spans.
    """
    if not label:
        raise InputError("The label is empty, and spaCy drops an entity without one. Give any label.")
    require_probability(min_score)
    folder = None if linker is None else Path(linker).absolute()
    return Component(folder, mentions, nil, top_k, types, min_score, unknown, label, spans_key)


@dataclass
class Component:
    """Links `doc.ents` if an earlier component has set them, and otherwise finds the mentions itself."""

    folder: Path | None
    mentions: Mentions
    nil: bool
    top_k: int
    types: Sequence[str]
    min_score: float | None
    unknown: bool
    label: str
    spans_key: str
    _linker: "Linker | None" = field(default=None, repr=False)

    @property
    def linker(self) -> "Linker":
        """Loaded late, because a saved pipeline brings its own copy and its first folder may be gone."""
        from ducklink.linker import Linker

        if self._linker is None:
            if self.folder is None:
                raise InputError('No linker is given. Use add_pipe("ducklink", config={"linker": FOLDER}).')
            self._linker = Linker.load(self.folder)
        return self._linker

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Link and yield each doc in order. A failure ends the stream, after the docs before it."""
        for batch in minibatch(docs, size=batch_size):
            documents = [self._document(doc) for doc in batch]
            # One thread: spaCy uses more cores through processes.
            linked = self.linker.link_many(
                documents,
                nil=self.nil,
                top_k=self.top_k,
                types=self.types,
                min_score=self.min_score,
                unknown=self.unknown,
                threads=1,
            )
            for doc, document, links in zip(batch, documents, linked, strict=True):
                found = document.mentions is None
                spans = [
                    _annotated(*pair) for pair in zip(self._spans(doc, links, found), links, strict=True)
                ]
                doc.spans[self.spans_key] = spans
                ents = filter_spans([*_untouched(doc.ents, spans), *spans])
                doc.set_ents(ents, default="outside" if found else "unmodified")
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the linker with the pipeline, by hard links where the file system allows."""
        from ducklink.storage.draft import drafting

        snapshot = self.linker.store.snapshot
        with drafting(Path(path) / _SAVED_LINKER) as draft:
            draft.keep_rest(snapshot)
            draft.publish(snapshot.settings)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        self.folder, self._linker = Path(path).absolute() / _SAVED_LINKER, None
        return self

    def _document(self, doc: Doc) -> Document:
        if self.mentions == "find" or (self.mentions == "auto" and not doc.has_annotation("ENT_IOB")):
            return Document(doc.text)
        return Document(doc.text, [Mention(ent.start_char, ent.end_char) for ent in doc.ents])

    def _spans(self, doc: Doc, links: Sequence[Link], found: bool) -> Sequence[Span]:
        if not found:
            return doc.ents
        spans = [doc.char_span(link.start, link.end, self.label, alignment_mode="expand") for link in links]
        return [span for span in spans if span is not None]


def _annotated(span: Span, link: Link) -> Span:
    # A new span, because one from `doc.ents` is a passing view, and extensions are keyed by `kb_id` too.
    linked = Span(span.doc, span.start, span.end, span.label, kb_id=link.entity or NIL, span_id=span.id)
    for name, (default, method, getter, _) in Underscore.span_extensions.items():
        if method is None and getter is None and (value := span._.get(name)) is not default:
            linked._.set(name, value)
    linked._.ducklink_score, linked._.ducklink_name = link.score, link.name
    # Plain dicts, which survive `DocBin` and the way back from another process.
    linked._.ducklink_alternatives = [
        {"entity": other.entity, "name": other.name, "score": other.score} for other in link.alternatives
    ]
    return linked


def _untouched(ents: Iterable[Span], spans: Iterable[Span]) -> list[Span]:
    taken = {token for span in spans for token in range(span.start, span.end)}
    return [ent for ent in ents if taken.isdisjoint(range(ent.start, ent.end))]
