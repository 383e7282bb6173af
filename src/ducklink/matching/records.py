"""Matched rows as JSON objects, which `link --name-column` writes or makes a table of."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ducklink._core.progress import counted
from ducklink.formats.corpus.jsonl import JsonObject, linked_to_json
from ducklink.matching.matcher import COLUMNS, Match, Status
from ducklink.records import Document


def matched_to_json(document: Document, match: Match) -> JsonObject:
    """The linked document, with the match at its top."""
    record = linked_to_json(document, [match.link] if match.link else [])
    return record | dict(zip(COLUMNS, match.cells(), strict=True))


def added_columns(fields: Sequence[str], top_k: int) -> list[str]:
    return [*COLUMNS, *fields, *["alternatives"] * (top_k > 0)]


def tally(records: Iterable[JsonObject]) -> str:
    counts = Counter(record["status"] for record in records)
    return f"{counted(counts.total(), 'rows')}: " + ", ".join(f"{counts[s]:,} {s}" for s in Status)
