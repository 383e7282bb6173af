"""gilda's Grounder over our own terms."""

from collections.abc import Iterator
from pathlib import Path

from gilda import Grounder, Term
from gilda.process import normalize
from gilda.term import dump_terms

from benchmarks.peers.exchange import Answers, Inputs, Link, Text


def terms(inputs: Inputs) -> Iterator[Term]:
    for name, weights in inputs.senses().items():
        normal, likeliest = normalize(name), max(weights, key=weights.get)
        if normal.strip():
            for entity in weights:
                status = "curated" if entity == likeliest else "synonym"
                yield Term(normal, name, "KB", entity, entity, status, "kb")


def build(inputs: Inputs, folder: Path) -> None:
    dump_terms(terms(inputs), folder / "terms.tsv.gz")


def load(folder: Path) -> Link:
    grounder = Grounder(folder / "terms.tsv.gz")
    grounder.gilda_disambiguators = {}  # Or it would download its models if it were ever given context.

    def link(texts: list[Text]) -> Answers:
        best = ([grounder.ground_best(name) for name in text.names] for text in texts)
        return [[match.term.id if match else None for match in matches] for matches in best]

    return link
