"""The figures in words, for the terminal and the report alike."""

from typing import NamedTuple

from ducklink.evaluation.summary import Figures

_GIVEN = {"spans": "given spans", "candidates": "given candidates", "text": "raw text"}
_FEW_DOCUMENTS = 20


class Headline(NamedTuple):
    name: str
    value: str
    remark: str


def setting(figures: Figures) -> str:
    """The size of the corpus, and what the linker was given."""
    least = "" if figures["min_score"] is None else f", scores from {figures['min_score']:g}"
    return (
        f"{figures['documents']:,} documents, {figures['mentions']:,} mentions, "
        f"{figures['in_kb']:,} in the KB; {_GIVEN[figures['given']]}, NIL {'on' if figures['nil'] else 'off'}"
        f"{least}{', unknown names too' * figures['unknown']}"
    )


def headlines(figures: Figures) -> list[Headline]:
    """The main figures that apply to this setting."""
    on_spans = " on the marked spans" if figures["given"] == "text" else ""
    rows = [
        (
            "Accuracy",
            figures["accuracy"],
            f"of mentions in the KB; {_interval(figures['accuracy_interval'])}",
        ),
        ("Prior baseline", figures["prior_accuracy"], f"always the likeliest candidate{on_spans}"),
        ("Candidate recall", figures["candidate_recall"], f"the right entity is a candidate{on_spans}"),
        ("F1", figures["f1"], f"InKB, micro; {_interval(figures['f1_interval'])}"),
        ("Precision", figures["precision"], "of the links made"),
        ("Macro F1", figures["gerbil"]["in_kb"]["macro"]["f1"], "InKB, mean over documents"),
    ]
    if figures["given"] == "text":
        rows.append(("Weak F1", figures["gerbil"]["in_kb_weak"]["micro"]["f1"], "overlapping spans match"))
    if figures["unknown"] if figures["given"] == "text" else figures["nil"]:
        rows += [
            ("Accuracy with NIL", figures["accuracy_nil"], "of all mentions"),
            ("NIL precision", figures["nil_precision"], "of the NIL answers"),
            ("NIL recall", figures["nil_recall"], "of mentions outside the KB"),
        ]
    if figures["seen"]["mentions"]:
        rows += [
            (f"{name.title()} entities", figures[name]["accuracy"], f"{figures[name]['mentions']:,} mentions")
            for name in ("seen", "unseen")
        ]
    lines = [Headline(name, f"{value:.1f}", remark) for name, value, remark in rows if value is not None]
    if figures["ece"] is not None:
        lines.append(
            Headline("Calibration error", f"{figures['ece']:.3f}", "0 if scores are true probabilities")
        )
    return lines


def caveats(figures: Figures) -> list[str]:
    """What a reader must know before trusting the figures."""
    found = []
    if figures["documents"] < _FEW_DOCUMENTS:
        found.append("The intervals resample whole documents, and with so few they are too narrow.")
    if count := figures["unlabelled"]:
        found.append(f"{count:,} more mentions have no label, and are not scored.")
    if count := figures["labels_outside_kb"]:
        found.append(f"{count:,} mentions have a label that the KB does not know, and count as NIL.")
    if figures["given"] == "candidates" and (count := figures["unanswered"]):
        found.append(f"{count:,} mentions have no candidate list, and count as unanswered.")
    if figures["given"] == "text" and (count := figures["partial_documents"]):
        found.append(f"{count:,} documents are only partly marked, so precision and F1 are too low.")
    return found


def lead(against: Figures) -> list[str]:
    """The result of `compare` in sentences."""
    lines = [
        f"{title} {against[key]:.1f} there; this linker's lead is {against[f'{key}_lead']['points']:+.1f} "
        f"({_interval(against[f'{key}_lead']['interval'])})."
        for title, key in (("Accuracy", "accuracy"), ("F1", "f1"))
    ]
    return [
        *lines,
        f"They differ on {len(against['differences']):,} spans: only this linker is right on "
        f"{against['only_this_right']:,}, only the other on {against['only_other_right']:,}.",
    ]


def _interval(bounds: list[float]) -> str:
    return f"95% interval {bounds[0]:.1f} to {bounds[1]:.1f}"
