"""Score every system's answers with one scorer, and set ducklink's figures against each peer's."""

from collections.abc import Sequence
from typing import Any

from benchmarks.peers.inputs import sample
from benchmarks.peers.runs import Run
from benchmarks.peers.systems import DUCKLINK
from ducklink import Document, Link
from ducklink.evaluation import score_links
from scripts.worlds import TEST, Worlds

Row = dict[str, Any]
Reports = dict[Run, dict[str, Any]]


def figures(worlds: Worlds, run: Run, reports: Reports) -> Row:
    report, corpus = reports[run], TEST[run.world][0]
    whole = worlds.documents(run.world, corpus)
    positions = sample(whole) if run.system.sampled else range(len(whole))
    documents = [whole[position] for position in positions]

    def score(answers: Sequence[list[Any]]) -> Row:
        links = [_links(*pair, run.raw_text) for pair in zip(documents, answers, strict=True)]
        return score_links(documents, links, worlds.linker(run.world).resolve)

    scores = score(report["answers"])
    row = {"system": run.system.name, "corpus": corpus, "trained": run.trained, "raw_text": run.raw_text}
    row |= {"sampled": run.system.sampled} | {key: report[key] for key in report if key != "answers"}
    row |= {key: scores[key] for key in ("documents", "mentions", "in_kb")}
    row |= {key: scores[key] for key in (["f1"] if run.raw_text else ["accuracy", "accuracy_interval"])}
    row |= _speeds(documents, report["link"])
    ours = reports.get(Run(DUCKLINK, run.world, run.trained))
    if ours and run.system is not DUCKLINK:
        accuracy, errors = score([ours["answers"][p] for p in positions])["accuracy"], 100 - row["accuracy"]
        speed = _speeds(whole, ours["link"])["mentions_per_second"]
        row["ducklink_accuracy"] = accuracy
        row["error_ratio"] = (100 - accuracy) / errors if errors else None
        row["speed_ratio"] = {clock: speed[clock] / row["mentions_per_second"][clock] for clock in speed}
    return row


def _links(document: Document, answers: list[Any], with_spans: bool) -> list[Link]:
    if not with_spans:
        answers = [(m.start, m.end, entity) for m, entity in zip(document.mentions, answers, strict=True)]
    return [Link(start, end, document.text[start:end], entity, None, 1.0) for start, end, entity in answers]


def _speeds(documents: Sequence[Document], seconds: dict[str, float]) -> Row:
    counts = {
        "mentions_per_second": sum(len(document.mentions) for document in documents),
        "words_per_second": sum(len(document.text.split()) for document in documents),
    }
    return {name: {clock: count / seconds[clock] for clock in seconds} for name, count in counts.items()}
