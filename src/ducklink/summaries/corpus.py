"""Tally a stream of linked documents, and write the four tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ducklink._core import progress
from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.formats.spreadsheets import Rows, write_csv
from ducklink.kb.store import Store
from ducklink.records import Document, Link
from ducklink.storage.atomic import atomic_output
from ducklink.summaries import unknown
from ducklink.summaries.pairs import PairCounts

_DOCUMENTS = ("document", "rank", "entity", "name", "mentions", "share")
_ENTITIES = ("entity", "name", "mentions", "documents", "written_as", "types", "uri")
_PAIRS = ("source", "target", "weight", "source_name", "target_name", "jaccard")
_FORMS_SHOWN, _ROWS_AT_ONCE = 5, 100_000


@dataclass(slots=True)
class _Tally:
    number: int
    id: str
    name: str | None
    documents: int = 0
    forms: Counter[str] = field(default_factory=Counter)


def refuse_other_tables(files: Sequence[Path]) -> None:
    """Raise if one of the `files` exists and is not from an earlier summary, such as a KB's entities.csv."""
    for path, columns in zip(files, (_DOCUMENTS, _ENTITIES, _PAIRS, unknown.COLUMNS), strict=True):
        if path.exists():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if file.readline(1000).strip() != ",".join(columns):
                    raise InputError(
                        "This is no table of a summary, and would be lost. Choose another --out.", path=path
                    )


def summarize(
    store: Store,
    linked: Iterable[tuple[Document, Sequence[Link]]],
    files: Sequence[Path],
    *,
    top: int,
    min_count: int,
) -> str:
    """Write the tables, which replace any earlier ones only once all are whole. Returns a line for the user.

    Args:
        linked: Each document with its links. NIL links are the names that the KB lacks.
        files: Where to write the documents, the entities, the pairs and the unknown names.
        top: How many entities to list for a document.
        min_count: The fewest mentions of an unknown name that is listed.
    """
    summary = _Summary(store, top)
    with ExitStack() as stack:
        documents, entities, pairs, names = (
            stack.enter_context(stack.enter_context(atomic_output(path)).open("wb")) for path in files
        )
        write_csv(_DOCUMENTS, summary.documents(linked), documents)
        write_csv(_ENTITIES, summary.entities(), entities)
        # Programs read this one, and not all of them pass over a byte-order mark.
        write_csv(_PAIRS, summary.pairs(), pairs, marked=False)
        write_csv(unknown.COLUMNS, lacking := list(summary.unknown.rows(min_count)), names)
    return f"{summary}, and {counted(len(lacking), 'names')} that the KB lacks"


class _Summary:
    def __init__(self, store: Store, top: int) -> None:
        self._store, self._top, self._count = store, top, 0
        self._tallies: dict[str, _Tally] = {}
        self._pairs, self.unknown = PairCounts(), unknown.UnknownNames(store)

    def __str__(self) -> str:
        return f"{counted(self._count, 'documents')} with {counted(len(self._tallies), 'entities')}"

    def documents(self, linked: Iterable[tuple[Document, Sequence[Link]]]) -> Rows:
        """Each document's main entities. The other tables are tallied meanwhile."""
        with progress.task("Documents linked") as advance:
            for document, links in linked:
                self._count += 1
                in_order = sorted(links, key=lambda link: link.start)
                self.unknown.add(document.text, [link for link in in_order if link.entity is None])
                id = self._count if document.id is None else document.id
                yield from [(id, *row) for row in self._main_entities(in_order)] or [(id, *[None] * 5)]
                advance(1)

    def _main_entities(self, links: Sequence[Link]) -> Iterator[tuple[object, ...]]:
        """By their expected number of mentions, the sum of their links' scores. The earlier wins a tie."""
        scores: dict[str, list[float]] = defaultdict(list)
        numbers = []
        for link in links:
            if (id := link.entity) is not None:
                tally = self._tallies.get(id) or _Tally(len(self._tallies), id, link.name)
                self._tallies[id] = tally
                tally.documents += id not in scores
                tally.forms[" ".join(link.text.split())] += 1
                scores[id].append(link.score)
                numbers.append(tally.number)
        self._pairs.add(numbers)
        total = sum(map(sum, scores.values())) or 1
        for rank, id in enumerate(sorted(scores, key=lambda id: -sum(scores[id]))[: self._top], 1):
            yield rank, id, self._tallies[id].name, len(scores[id]), round(sum(scores[id]) / total, 3)

    def entities(self) -> Rows:
        tallies = sorted(self._tallies.values(), key=lambda t: (-t.documents, -t.forms.total()))
        rows = self._store.find([tally.id for tally in tallies])
        types, uris = (self._store.values(column, rows) for column in ("types", "uri"))
        for tally, own_types, uri in zip(tallies, types, uris, strict=True):
            forms = "|".join(form for form, _ in tally.forms.most_common(_FORMS_SHOWN))
            counts = tally.forms.total(), tally.documents
            yield (
                tally.id,
                tally.name,
                *counts,
                forms,
                "|".join(own_types),
                uri or self._store.default_uri(tally.id),
            )

    def pairs(self) -> Rows:
        tallies, columns = list(self._tallies.values()), self._pairs.commonest()
        for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
            for first, second, count in zip(
                *(c[start : start + _ROWS_AT_ONCE].tolist() for c in columns), strict=True
            ):
                one, other = tallies[first], tallies[second]
                jaccard = count / (one.documents + other.documents - count)
                yield one.id, other.id, count, one.name, other.name, round(jaccard, 3)
