"""`ducklink evaluate`: how good a linker is on labelled documents."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ducklink._core import progress
from ducklink.cli import corpus_options
from ducklink.cli.answer_options import MinScore, Unknown
from ducklink.cli.outputs import check_output, quiet_on_closed_pipe
from ducklink.errors import InputError
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import corpus_files, read_documents
from ducklink.formats.files import display_name
from ducklink.storage.atomic import atomic_output

if TYPE_CHECKING:
    from ducklink.evaluation import Evaluation
    from ducklink.evaluation.summary import Figures
    from ducklink.linker import Linker
    from ducklink.records import Document

_DIFFERENCES_SHOWN = 20


def evaluate(
    linker: Annotated[Path, typer.Argument(help="A linker folder.")],
    files: Annotated[list[Path], typer.Argument(help="Labelled files or folders, each scored apart.")],
    given: Annotated[
        Literal["spans", "candidates", "text"],
        typer.Option(
            help="What the linker is told: the spans, also their candidate lists, or only the text."
        ),
    ] = "spans",
    no_nil: Annotated[bool, typer.Option("--no-nil", help="Always answer with the best candidate.")] = False,
    min_score: MinScore = None,
    unknown: Unknown = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object per file.")] = False,
    against: Annotated[Path | None, typer.Option(help="List where this other linker differs.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write plots and every error to this HTML page.")
    ] = None,
    format: corpus_options.Format = None,
    name_column: corpus_options.NameColumn = None,
    context_columns: corpus_options.ContextColumns = None,
    label_column: corpus_options.LabelColumn = None,
    id_column: corpus_options.IdColumn = None,
    encoding: corpus_options.Encoding = None,
) -> None:
    """Score a linker on labelled documents, and show what it gets wrong."""
    from ducklink.evaluation.comparison import compare
    from ducklink.evaluation.report import Section, render_report
    from ducklink.linker import Linker

    options = CorpusOptions(
        format=format,
        name_column=name_column,
        context_columns=context_columns,
        label_column=label_column,
        id_column=id_column,
        encoding=encoding,
    )
    corpora = [(display_name(path), corpus_files([path], options, labelled=True)) for path in files]
    if report is not None:
        check_output(report, (path for _, paths in corpora for path in paths))
    this, other = Linker.load(linker), None if against is None else Linker.load(against)
    asked = {"given": given, "nil": not no_nil, "min_score": min_score, "unknown": unknown}
    sections = []
    for name, paths in corpora:
        documents = list(read_documents(paths, options))
        evaluation = _evaluate(this, documents, name, asked)
        figures, comparison = {"file": name, **evaluation.figures}, None
        if other is not None:
            baseline = _evaluate(other, documents, f"{name}, against {against}", asked)
            figures["against"] = comparison = {"linker": str(against), **compare(evaluation, baseline)}
        with quiet_on_closed_pipe():
            progress.say(json.dumps(figures) if as_json else _summary(figures, evaluation))
        if report is not None:
            sections.append(Section(name, evaluation, comparison))
    if report is not None:
        with atomic_output(report) as scratch:
            scratch.write_text(render_report(this, str(linker), sections), encoding="utf-8")
        progress.note(f"Wrote {report}.")


def _evaluate(
    linker: "Linker", documents: list["Document"], name: str, asked: dict[str, Any]
) -> "Evaluation":
    from ducklink.evaluation import evaluator

    try:
        return evaluator.evaluate(linker, documents, **asked)
    except evaluator.LabelError as error:
        raise InputError(str(error), path=name) from None


def _summary(figures: "Figures", evaluation: "Evaluation") -> str:
    from ducklink.cli.terminal import plain
    from ducklink.evaluation import headlines

    lines = [figures["file"], f"  {headlines.setting(figures)}", ""]
    lines += [f"  {line.name:<18}{line.value:>6}  {line.remark}" for line in headlines.headlines(figures)]
    lines += ["", "  Errors by cause"] if evaluation.errors else []
    lines += [f"  {len(cases):>7,}  {cause.title}" for cause, cases in evaluation.errors.items()]
    lines += [f"\n  {caveat}" for caveat in headlines.caveats(figures)]
    if against := figures.get("against"):
        lines += ["", f"  Against {against['linker']}", *(f"    {line}" for line in headlines.lead(against))]
        lines += map(_difference, against["differences"][:_DIFFERENCES_SHOWN])
        if (more := len(against["differences"]) - _DIFFERENCES_SHOWN) > 0:
            lines.append(f"    … and {more:,} more, which --json and --report list.")
    return plain("\n".join([*lines, ""])).plain


def _difference(item: "Figures") -> str:
    place = f"{item['document'] or item['position'] + 1} {item['start']}:{item['end']}"
    this, other, gold = item["this"] or "none", item["other"] or "none", " or ".join(item["gold"]) or "none"
    return f"    {place} {item['text']!r}: {this} here, {other} there; label {gold}"
