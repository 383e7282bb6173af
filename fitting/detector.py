"""Fit the mention detector that comes with ducklink, on top of the shipped ranker.

    python -m fitting.detector --data FOLDER --linkers FOLDER

Both folders hold `wiki`, `places` and `diseases`: the corpora, and untrained linkers of their KBs. It prints
raw-text figures on the dev sets, for the shipped weights and for weights fitted without each world.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from ducklink.batching import batches
from ducklink.building import build
from ducklink.evaluation import score_links
from ducklink.formats.corpus.reading import read_documents
from ducklink.formats.kb.options import SourceOptions
from ducklink.kb.folder import open_snapshot
from ducklink.kb.store import DEFAULT_BASE_IRI, Store
from ducklink.linker import Linker
from ducklink.mentions.detector import Detector, odds
from ducklink.mentions.traits import read_traits
from ducklink.methods.hybrid.method import Hybrid
from ducklink.network import Network
from ducklink.parts import Part
from ducklink.pipeline import Pipeline, Wishes
from ducklink.ranking.ranker import Ranker
from ducklink.records import Document
from ducklink.shipped import SHIPPED
from ducklink.training import detector_examples as ex
from ducklink.training.descent import Descent
from fitting import small_worlds as small

CORPORA = {"wiki": "aida", "places": "lgl", "diseases": "ncbi"}
SPAN_DESCENT = Descent(linear_prior=2, hidden_prior=4, steps=4000, batch=512, rate=0.012)
LINK_DESCENT = Descent(linear_prior=8, hidden_prior=15, steps=1500, batch=512)
_SPAN_UNITS, _LINK_UNITS = 40, 12
_TRAIT_NOISE = {"kb_small": 0.15, "kb_lower_case": 0.05, "kb_ordinary": 0.08}


@dataclass(frozen=True)
class Lesson:
    """Labelled text for one KB."""

    worlds: set[str]
    """Whose text or entities it uses."""
    store: Store
    documents: list[Document]
    weight: float = 1.0

    def detector(self, spans: Network, links: Network) -> Detector:
        return Detector(read_traits(self.store), spans, links)


def read_corpus(data: Path, world: str, name: str) -> list[Document]:
    return list(read_documents([data / world / f"{name}.jsonl.gz"]))


def varied(documents: list[Document], rng: np.random.Generator) -> list[Document]:
    """Some whole and some as lone sentences, then some of both again in another case."""
    cut = len(documents) // 4
    documents = small.sample(documents, len(documents), rng)
    mixed = [*small.sentences(documents[:cut]), *documents[cut:]]
    return mixed + ex.recased(mixed, 0.3, rng)


def large_lessons(
    stores: dict[str, Store], train: dict[str, list[Document]], rng: np.random.Generator
) -> Iterator[Lesson]:
    for world, weight in (("wiki", 0.6), ("places", 1.5), ("diseases", 1.0)):
        yield Lesson({world}, stores[world], varied(train[world], rng), weight)
    # Text on another subject, taken to mention nothing.
    for world, other in (("places", "diseases"), ("diseases", "wiki")):
        texts = [Document(document.text, []) for document in small.sample(train[other], 100, rng)]
        yield Lesson({world, other}, stores[world], varied(texts, rng))


def small_worlds(
    stores: dict[str, Store],
    train: dict[str, list[Document]],
    articles: list[Document],
    rng: np.random.Generator,
) -> Iterator[tuple[str, small.SmallWorld]]:
    def excerpt(world: str, bare: bool) -> small.SmallWorld:
        return small.excerpt(stores[world], small.sample(train[world], 70, rng), rng, bare=bare)

    concepts = small.common_concepts(stores["wiki"], articles)
    words = [concept["name"] for concept in concepts if " " not in concept["name"]]
    for bare in (True, False):
        for world in CORPORA:
            yield world, excerpt(world, bare)
        yield "wiki", small.renamed(excerpt("wiki", bare), words, 0.5, rng)
        yield "places", small.renamed(excerpt("places", bare), words, 0.3, rng)
        some = [c | {"description": None} if bare else c for c in concepts[bare::2]]
        yield "wiki", small.with_concepts(excerpt("wiki", bare), some, capitalised=False)
        for capitalised in (True, False):
            texts = [Document(article.text[:1500], []) for article in small.sample(articles, 80, rng)]
            yield "wiki", small.with_concepts(small.SmallWorld([], texts), some, capitalised=capitalised)


def built(entities: list[small.Record], out: Path) -> Store:
    build([entities], out, SourceOptions(), encoder=None, base_iri=DEFAULT_BASE_IRI, seed=0, threads=1)
    return Store(open_snapshot(out))


def blurred(parts: list[ex.Verdicts], weight: float, rng: np.random.Generator) -> ex.Verdicts:
    """With noise on the KB's traits, so that they cannot serve to tell these few KBs apart."""
    evidence, right, weights = ex.joined(parts)
    noisy = {name: evidence[name] + rng.normal(0, size, len(right)) for name, size in _TRAIT_NOISE.items()}
    return ex.Verdicts(evidence | noisy, right, weights * weight)


def fit_spans(verdicts: list[ex.Verdicts], rng: np.random.Generator) -> Network:
    every = ex.joined(verdicts)
    start = Network.linear([dict.fromkeys(every.evidence, 0.0), {"bias": -2.0}], width=_SPAN_UNITS)
    return ex.fit(start, every, SPAN_DESCENT, rng)


def fit_links(spans: Network, verdicts: list[ex.Verdicts], rng: np.random.Generator) -> Network:
    every = ex.joined(verdicts)
    start = Network.linear([dict.fromkeys(every.evidence, 0.0), {"span_odds": 0.7}], width=_LINK_UNITS)
    every.evidence["span_odds"] = odds(spans, every.evidence)
    return ex.fit(start, every, LINK_DESCENT, rng)


def figures(store: Store, detector: Detector, method: Hybrid, documents: list[Document]) -> str:
    pipeline = Pipeline(store, detector, method)
    texts = batches(Document(document.text) for document in documents)
    links = [found for batch in texts for found in pipeline.link(batch, Wishes())]
    scores = score_links(documents, links, Linker(store).resolve)
    return "  ".join(f"{name} {scores[name]:.1f}" for name in ("precision", "recall", "f1"))


def make_lessons(
    data: Path, stores: dict[str, Store], scratch: Path, rng: np.random.Generator
) -> list[Lesson]:
    train = {world: read_corpus(data, world, f"{corpus}-train") for world, corpus in CORPORA.items()}
    lessons = list(large_lessons(stores, train, rng))
    articles = read_corpus(data, "wiki", "wikipedia-train")
    for number, (world, (entities, documents)) in enumerate(small_worlds(stores, train, articles, rng)):
        lessons.append(Lesson({world}, built(entities, scratch / str(number)), varied(documents, rng)))
    return lessons


def main(data: Path, linkers: Path, scratch: Path, leave_out: bool) -> None:
    rng = np.random.default_rng(0)
    stores = {world: Store(open_snapshot(linkers / world)) for world in CORPORA}
    method = Hybrid(Ranker.load(Part(SHIPPED / "ranker")))
    lessons = make_lessons(data, stores, scratch, rng)
    blank = Network.linear([{}, {}], width=1)
    marked = [list(ex.read_marked(lesson.store, lesson.documents)) for lesson in lessons]

    of_spans = []
    for lesson, parts in zip(lessons, marked, strict=True):
        detector = lesson.detector(blank, blank)
        of_spans.append(blurred([ex.span_verdicts(detector, p, rng) for p in parts], lesson.weight, rng))
    spans = fit_spans(of_spans, rng)
    of_links = []
    for lesson, parts in zip(lessons, marked, strict=True):
        detector = lesson.detector(spans, blank)
        verdicts = [v for part in parts for v in ex.link_verdicts(detector, method, part)]
        of_links.append(blurred(verdicts, lesson.weight, rng))
    links = fit_links(spans, of_links, rng)
    lessons[0].detector(spans, links).save(SHIPPED / "detector")

    for world, corpus in CORPORA.items():
        fitted = {"all worlds": (spans, links)}
        if leave_out:
            others = [place for place, lesson in enumerate(lessons) if world not in lesson.worlds]
            without = fit_spans([of_spans[place] for place in others], rng)
            fitted["other worlds"] = without, fit_links(without, [of_links[place] for place in others], rng)
        store, dev = stores[world], read_corpus(data, world, f"{corpus}-dev")
        for name, networks in fitted.items():
            print(
                f"{corpus}-dev, {name}: {figures(store, Detector(read_traits(store), *networks), method, dev)}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--linkers", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="skip the fits that leave a world out")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, threadpool_limits(1):
        main(arguments.data, arguments.linkers, Path(folder), not arguments.quick)
