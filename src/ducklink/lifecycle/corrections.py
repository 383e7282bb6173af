"""The last step of training: keep the labels as precedents, and check that they hold in raw text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ducklink._core import progress
from ducklink._core.progress import counted
from ducklink.batch.splitting import batches
from ducklink.kb.precedents import IndexedPrecedents
from ducklink.kb.store import Store
from ducklink.mentions.detector import Detector
from ducklink.mentions.rulings import Rulebook
from ducklink.methods.hybrid import method as hybrid
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.records import Document, Link, Mention
from ducklink.storage.draft import Draft
from ducklink.storage.folder import Snapshot
from ducklink.training.precedents import merged_labels, record

_CHECKED_CHARACTERS = 2_000_000
_LISTED, _QUOTED_CHARACTERS = 10, 60


def keep_precedents(
    trained: Snapshot, documents: Sequence[Document], draft: Draft, *, fitted: bool
) -> list[str]:
    """Add the precedents to `draft`, which holds the parts of `trained`. Returns lines for the report.

    `fitted` says whether its networks were fitted on `documents`.
    """
    store, documents = Store(trained), merged_labels(documents)
    detector, method = Detector.load(store), hybrid.load(store)
    with progress.task("Keeping the labels as precedents"):
        precedents = record(
            store,
            replace(detector, precedents=None),
            replace(method, precedents=None),
            documents,
            fitted=fitted,
        )
        part = precedents.keep(draft, store)
    with progress.task("Checking that the labels hold"):
        indexed = None if part is None else IndexedPrecedents.read(part)
        detector, method = replace(detector, precedents=indexed), replace(method, precedents=indexed)
        return _check(Pipeline(store, detector, method, Rulebook.load(store)), documents)


def _check(pipeline: Pipeline, documents: Sequence[Document]) -> list[str]:
    """Of much text only a part is linked: the shortest documents, which are likeliest to be corrections."""
    size, chosen = 0, set()
    for document in sorted(documents, key=lambda document: len(document.text)):
        if size < _CHECKED_CHARACTERS:
            size += len(document.text)
            chosen.add(document.text)
    checked, labels = [d for d in documents if d.text in chosen], 0
    failures: list[str] = []
    for batch in batches(checked):
        found = pipeline.link([Document(document.text) for document in batch], LinkOptions())
        for document, links in zip(batch, found, strict=True):
            faults = list(_faults(pipeline.store, document, links))
            labels += len(faults)
            failures += filter(None, faults)
    which = "their texts" if len(checked) == len(documents) else f"{len(checked):,} of the texts"
    if not failures:
        return [f"Linked as raw text, {which} come out as labelled."]
    share = f"{len(failures):,} of {counted(labels, 'places')}"
    lines = [f"Linked as raw text, {which} differ from the labels in {share}:"]
    more = [f"  and {len(failures) - _LISTED:,} more."] * (len(failures) > _LISTED)
    ruled = ["A rule overrules a label. `ducklink inspect` shows where one applies."] * bool(
        pipeline.rulebook
    )
    return lines + failures[:_LISTED] + more + ruled


def _faults(store: Store, document: Document, links: Sequence[Link]) -> Iterator[str | None]:
    """For each label, and each link that a complete document lacks, a line if the two differ."""
    where = f"document {document.id!r}" if document.id else _quoted(document.text)
    at = {(link.start, link.end): link for link in links}
    for mention in document.mentions or ():
        link = at.pop((mention.start, mention.end), None)
        if mention.is_unlabelled:
            continue
        rows = store.find([] if mention.rejected else mention.gold or [])
        wanted = store.values("id", rows[rows >= 0])
        if (link.entity in wanted) if link else not wanted:
            yield None
            continue
        words = _quoted(document.text[mention.start : mention.end])
        label = " or ".join(wanted) or ("no mention" if mention.rejected else "NIL")
        yield f"  {words} at {mention.start} in {where} is labelled {label}, and {_outcome(mention, links)}."
    for link in () if document.partial else at.values():
        if not any(_overlap(mention, link) and mention.gold for mention in document.mentions or ()):
            words = _quoted(link.text)
            yield f"  {words} at {link.start} in {where} is unmarked, and links to {link.entity}."


def _outcome(mention: Mention, links: Sequence[Link]) -> str:
    for link in links:
        if (link.start, link.end) == (mention.start, mention.end):
            return f"links to {link.entity}"
        if _overlap(mention, link):
            return f"loses to {_quoted(link.text)}, which overlaps it"
    return "gets no link"


def _overlap(mention: Mention, link: Link) -> bool:
    return link.start < mention.end and mention.start < link.end


def _quoted(text: str) -> str:
    return repr(text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…")
