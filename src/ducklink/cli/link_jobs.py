"""The two jobs of `ducklink link`: linking documents, and matching a column of names."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ducklink.formats.corpus.jsonl import JsonObject, linked_to_json
from ducklink.formats.corpus.options import CorpusOptions, OutputFormat
from ducklink.formats.corpus.rows import write_rows
from ducklink.formats.corpus.writing import WriteTable
from ducklink.records import Document

if TYPE_CHECKING:
    from ducklink.linker import Linker

Records = Iterable[JsonObject]


@dataclass(frozen=True)
class Job:
    documents: Iterable[Document]
    answer_many: Callable[[Iterable[Document]], Iterable[Any]]
    to_json: Callable[[Document, Any], JsonObject]
    write_table: WriteTable
    show: Callable[[Records], None]
    """Prints to a terminal."""
    summary: Callable[[Records], str] = lambda _: ""
    """What to say after the name of the file that was written."""

    def answered(self, documents: Iterable[Document]) -> Iterator[tuple[Document, JsonObject]]:
        """Each document with its record. The first failure ends it, so the two never fall out of step."""
        asked, answered = tee(documents)
        # The linker reads ahead, and raises a reading error only after answering the documents before it.
        for answer, document in zip(self.answer_many(asked), answered, strict=True):
            yield document, self.to_json(document, answer)


def linking_job(
    linker: "Linker", documents: Iterable[Document], asked: Mapping[str, Any], threads: int | None
) -> Job:
    """`asked` holds the options of `Linker.link`."""

    def show(records: Records) -> None:
        from ducklink.cli import terminal

        terminal.show_documents(records, terminal.standard_output())

    link_many = partial(linker.link_many, **asked, threads=threads)
    return Job(documents, link_many, linked_to_json, partial(write_rows, fields=asked["fields"]), show)


def matching_job(
    linker: "Linker",
    files: Sequence[Path],
    options: CorpusOptions,
    asked: Mapping[str, Any],
    threads: int | None,
    form: OutputFormat | None,
    cleanup: ExitStack,
) -> Job:
    """The job needs a temporary file, which `cleanup` removes."""
    from ducklink.cli import terminal
    from ducklink.formats.corpus import table
    from ducklink.formats.corpus.matched_table import MatchedTable
    from ducklink.matching.records import added_columns, matched_to_json, tally

    spool = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    matched = MatchedTable(spool, added_columns(asked["fields"], asked["top_k"]))
    keep = None if form in (None, OutputFormat.JSONL, OutputFormat.NIF) else matched.keep
    return Job(
        (document for path in files for document in table.read(path, options, keep)),
        partial(linker.match_many, **asked, threads=threads),
        matched_to_json,
        matched.write,
        lambda records: terminal.show_matches(records, terminal.standard_output()),
        lambda records: f" with {tally(records)}",
    )
