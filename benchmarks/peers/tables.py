"""The figures as Markdown."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from benchmarks.peers.figures import Row
from benchmarks.peers.inputs import SEED
from benchmarks.peers.systems import DUCKLINK, System
from benchmarks.tables import table_lines

Columns = dict[str, Callable[[Row], str]]

METHOD = """\
Each run is a process of its own, pinned to one core with one thread: it loads, warms up on dev and links \
the test split once. Accuracy is over in-KB mentions with gold spans. Pairs are CPU time / wall clock. \
Load is from process start to the first answer. Build leaves out imports, and for peers the making of their \
priors. Private memory is what no file backs. A word is a run of non-space characters. Ratios are ducklink's \
figure over the peer's, both with the train split or both without.

All peers get the KB's names and aliases, with priors from counts and popularity, and with the train split \
its mentions as further names and counts. None takes edges."""


def _number(value: float | None, digits: int) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def _single(key: str, digits: int) -> Callable[[Row], str]:
    return lambda row: _number(row.get(key), digits)


def _pair(key: str, digits: int) -> Callable[[Row], str]:
    return lambda row: (
        " / ".join(_number(row[key][c], digits) for c in ("cpu", "wall")) if key in row else "–"
    )


def _build(row: Row) -> str:
    seconds = row["build"] or {}
    if "projected_cpu" in seconds:
        return f"about {round(seconds['projected_cpu'], -1):,.0f}"
    return _number(seconds.get("cpu"), 0)


def _accuracy(row: Row) -> str:
    beside = f" (sample; ducklink {_number(row.get('ducklink_accuracy'), 1)})" if row["sampled"] else ""
    return f"{row['accuracy']:.1f}{beside}"


_WHO: Columns = {
    "System": lambda row: row["system"],
    "Train split": lambda row: "yes" if row["trained"] else "no",
}
_FOOTPRINT: Columns = {
    "Load s": _pair("load", 1),
    "Peak MB": _single("peak_mb", 0),
    "Private MB": _single("private_mb", 0),
}
_RATIOS: Columns = {"Error ratio": _single("error_ratio", 2), "Speed ratio": _pair("speed_ratio", 2)}
_CORPUS: Columns = {"Corpus": lambda row: row["corpus"]}
_WORDS: Columns = {"Words/s": _pair("words_per_second", 0)}
_GOLD_SPANS: Columns = {
    **_WHO,
    "Accuracy": _accuracy,
    "Mentions/s": _pair("mentions_per_second", 0),
    **_WORDS,
    "Build CPU s": _build,
    **_FOOTPRINT,
    **_RATIOS,
}
_RAW_TEXT: Columns = {**_CORPUS, **_WHO, "F1": _single("f1", 1), **_WORDS, **_FOOTPRINT}
_HEADLINE: Columns = {
    **_CORPUS,
    **_WHO,
    "Accuracy": _single("accuracy", 1),
    "ducklink": _single("ducklink_accuracy", 1),
    **_RATIOS,
}


def markdown(rows: Sequence[Row], systems: Iterable[System]) -> str:
    setups = "\n".join(f"- **{system.name}**: {system.setup}" for system in systems)
    return "\n\n".join([*_sections(rows), "## Method", METHOD, setups])


def _sections(rows: Sequence[Row]) -> Iterator[str]:
    best = []
    for corpus in dict.fromkeys(row["corpus"] for row in rows):
        own = [row for row in rows if row["corpus"] == corpus and not row["raw_text"]]
        yield from (f"## {corpus}", _table(_GOLD_SPANS, own))
        if sample := next((row for row in own if row["sampled"]), None):
            yield (
                f"The sample is {sample['documents']} random documents (seed {SEED}) with "
                f"{sample['mentions']} mentions, {sample['in_kb']} of them in the KB."
            )
        best += _most_accurate_peers(own)
    yield from ("## The most accurate peer on each whole split", _table(_HEADLINE, best))
    yield from ("## Raw text", _table(_RAW_TEXT, [row for row in rows if row["raw_text"]]))


def _most_accurate_peers(rows: Sequence[Row]) -> list[Row]:
    peers = [row for row in rows if row["system"] != DUCKLINK.name and not row["sampled"]]
    groups = ([row for row in peers if row["trained"] is trained] for trained in (False, True))
    return [max(group, key=lambda row: row["accuracy"]) for group in groups if group]


def _table(columns: Columns, rows: Iterable[Row]) -> str:
    return "\n".join(table_lines([*columns], ([cell(row) for cell in columns.values()] for row in rows)))
