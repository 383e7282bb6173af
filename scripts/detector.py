"""Fit the mention detector that comes with ducklink, on top of the shipped ranker.

    python -m scripts.detector --data FOLDER --linkers FOLDER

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

from ducklink._core.mlp import MLP
from ducklink.batch.splitting import batches
from ducklink.evaluation import score_links
from ducklink.formats.corpus.reading import read_documents
from ducklink.formats.kb.options import SourceOptions
from ducklink.kb.store import DEFAULT_BASE_IRI, Store
from ducklink.lifecycle.build import build
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.linker import Linker
from ducklink.mentions.detector import Detector
from ducklink.mentions.kb_statistics import kb_statistics
from ducklink.methods.hybrid.method import Hybrid
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.ranking.ranker import Ranker
from ducklink.records import Document
from ducklink.storage.parts import Part
from ducklink.training import detector_examples as ex
from ducklink.training.optimiser import OptimiserSettings
from ducklink.weights import SHIPPED
from scripts import rewriting
from scripts import small_worlds as small

CORPORA = {"wiki": "aida", "places": "lgl", "diseases": "ncbi"}
SPAN_DESCENT = OptimiserSettings(linear_prior=2, hidden_prior=10, steps=6000, batch=512, rate=0.012)
LINK_DESCENT = OptimiserSettings(linear_prior=20, hidden_prior=50, steps=1500, batch=512)
_SPAN_UNITS, _LINK_UNITS = 40, 12
_PLAIN_NAME_LIFT = 3.0
"""Added to the fitted weight: on text unlike any of the corpora, a plain name must still be found."""
PLAIN_PIECE = {"plain_piece": 2.0}
"""Set, not fitted, and toward "no": the Jackson of a small KB is not the one in "Michael Jackson"."""
_TRAIT_NOISE = {"kb_small": 0.15, "kb_lower_case": 0.05, "kb_ordinary": 0.08}


@dataclass(frozen=True)
class RankingExamples:
    """Labelled text for one KB."""

    worlds: set[str]
    """Whose text or entities it uses."""
    store: Store
    documents: list[Document]
    weight: float = 1.0
    any_size: bool = False
    """Whether it also stands for large KBs of its kind."""

    def detector(self, spans: MLP, links: MLP) -> Detector:
        return Detector(kb_statistics(self.store), spans, links)


def read_corpus(data: Path, world: str, name: str) -> list[Document]:
    return list(read_documents([data / world / f"{name}.jsonl.gz"]))


def loosened(document: Document, rng: np.random.Generator) -> Document:
    draw = rng.random()
    if draw < 0.06:
        return rewriting.careless(document, rng)
    return rewriting.abbreviated(document) if draw > 0.92 else document


def varied(documents: list[Document], rng: np.random.Generator) -> list[Document]:
    """Some whole and some as lone sentences, then some of both again in another case."""
    cut = len(documents) // 4
    documents = small.sample(documents, len(documents), rng)
    mixed = [*rewriting.sentences(documents[:cut]), *documents[cut:]]
    return mixed + ex.recased(mixed, 0.45, rng)


def large_lessons(
    stores: dict[str, Store], train: dict[str, list[Document]], rng: np.random.Generator
) -> Iterator[RankingExamples]:
    for world, weight in (("wiki", 0.6), ("places", 1.5), ("diseases", 1.0)):
        yield RankingExamples({world}, stores[world], varied(train[world], rng), weight)
    for script in ("Cyrillic", "Han"):
        foreign = rewriting.with_foreign_names(
            stores["places"], small.sample(train["places"], 70, rng), script
        )
        yield RankingExamples({"places"}, stores["places"], varied(foreign, rng))
    # Text on another subject, taken to mention nothing. News does now and then name a disease.
    for world, other, weight in (("places", "diseases", 1.0), ("diseases", "wiki", 0.3)):
        texts = [Document(document.text, []) for document in small.sample(train[other], 100, rng)]
        yield RankingExamples({world, other}, stores[world], varied(texts, rng), weight)


def small_worlds(
    stores: dict[str, Store],
    train: dict[str, list[Document]],
    articles: list[Document],
    rng: np.random.Generator,
) -> Iterator[tuple[str, small.SmallWorld]]:
    def excerpt(world: str, bare: bool) -> small.SmallWorld:
        return small.excerpt(stores[world], small.sample(train[world], 100, rng), rng, bare=bare)

    def unlabelled() -> small.SmallWorld:
        return small.SmallWorld([], [Document(a.text[:1500], []) for a in small.sample(articles, 80, rng)])

    concepts = small.common_concepts(stores["wiki"], articles)
    phrases = [concept for concept in concepts if " " in concept["name"]]
    for world, script in (("wiki", "Cyrillic"), ("places", "Hebrew"), ("wiki", "Han")):
        yield world, small.enciphered(excerpt(world, True), script)
    for bare in (True, False):
        for world in CORPORA:
            yield world, excerpt(world, bare)
        yield "wiki", small.renamed(excerpt("wiki", bare), 0.4, rng)
        yield "places", small.renamed(excerpt("places", bare), 0.35, rng)
        some = [c | {"description": None} if bare else c for c in concepts[bare::2]]
        mixed = small.with_concepts(excerpt("wiki", bare), some, capitalised=False)
        yield "wiki", small.renamed(mixed, 0.2, rng)
        entities, documents = small.with_concepts(excerpt("wiki", bare), phrases, capitalised=True)
        yield (
            "wiki",
            small.SmallWorld(entities, [rewriting.abbreviated(d) for d in documents[:30]] + documents[30:]),
        )
        yield "wiki", small.inverted(small.with_concepts(unlabelled(), phrases, capitalised=True))
        for capitalised in (True, False):
            yield "wiki", small.with_concepts(unlabelled(), some, capitalised=capitalised)


def built(entities: list[small.Record], out: Path) -> Store:
    build([entities], out, SourceOptions(), encoder=None, base_iri=DEFAULT_BASE_IRI, seed=0, threads=1)
    return Store(open_upgraded(out))


def blurred(
    parts: list[ex.BinaryExamples], lesson: RankingExamples, rng: np.random.Generator
) -> ex.BinaryExamples:
    """With noise on the KB's traits and counts, so that they cannot serve to tell these few KBs apart."""
    features, right, weights = ex.joined(parts)
    noises = [(name, size) for name, size in _TRAIT_NOISE.items() if name in features]
    noisy = {name: features[name] + rng.normal(0, size, len(right)) for name, size in noises}
    if "count" in features and not features["count"].any():
        noisy["count"] = features["named"] * np.maximum(rng.uniform(-2, 1, len(right)), 0)
    if lesson.any_size:
        noisy["kb_small"] = rng.random(len(right))
    return ex.BinaryExamples(features | noisy, right, weights * lesson.weight)


def fit_spans(examples: list[ex.BinaryExamples], rng: np.random.Generator) -> MLP:
    every = ex.joined(examples)
    every = every._replace(
        features={name: v for name, v in every.features.items() if name not in PLAIN_PIECE}
    )
    start = MLP.linear([dict.fromkeys(every.features, 0.0), {"bias": -2.0}], width=_SPAN_UNITS)
    network = ex.fit(start, every, SPAN_DESCENT, rng)
    network.weights.linear[network.inputs.index("plain_name"), 1] += _PLAIN_NAME_LIFT
    return network.with_inputs(PLAIN_PIECE)


def fit_links(examples: list[ex.BinaryExamples], rng: np.random.Generator) -> MLP:
    every = ex.joined(examples)
    start = MLP.linear([dict.fromkeys(every.features, 0.0), {"span_odds": 0.7}], width=_LINK_UNITS)
    return ex.fit(start, every, LINK_DESCENT, rng)


def figures(store: Store, detector: Detector, method: Hybrid, documents: list[Document]) -> str:
    pipeline = Pipeline(store, detector, method)
    texts = batches(Document(document.text) for document in documents)
    links = [found for batch in texts for found in pipeline.link(batch, LinkOptions())]
    scores = score_links(documents, links, Linker(store).resolve)
    return "  ".join(f"{name} {scores[name]:.1f}" for name in ("precision", "recall", "f1"))


def make_lessons(
    data: Path, stores: dict[str, Store], scratch: Path, rng: np.random.Generator
) -> list[RankingExamples]:
    train = {world: read_corpus(data, world, f"{corpus}-train") for world, corpus in CORPORA.items()}
    train = {world: [loosened(d, rng) for d in documents] for world, documents in train.items()}
    lessons = list(large_lessons(stores, train, rng))
    articles = read_corpus(data, "wiki", "wikipedia-train")
    for number, (world, (entities, documents)) in enumerate(small_worlds(stores, train, articles, rng)):
        concepts = all(entity["id"].startswith(small.CONCEPT) for entity in entities)
        store = built(entities, scratch / str(number))
        lessons.append(RankingExamples({world}, store, varied(documents, rng), any_size=concepts))
    return lessons


def main(data: Path, linkers: Path, scratch: Path, leave_out: bool) -> None:
    rng = np.random.default_rng(0)
    stores = {world: Store(open_upgraded(linkers / world)) for world in CORPORA}
    method = Hybrid(Ranker.load(Part(SHIPPED / "ranker")))
    lessons = make_lessons(data, stores, scratch, rng)
    blank = MLP.linear([{}, {}], width=1)
    marked = [list(ex.read_marked(lesson.store, lesson.documents)) for lesson in lessons]

    of_spans = []
    for lesson, parts in zip(lessons, marked, strict=True):
        detector = lesson.detector(blank, blank)
        of_spans.append(blurred([ex.span_examples(detector, p, rng) for p in parts], lesson, rng))
    spans = fit_spans(of_spans, rng)
    of_links = []
    for lesson, parts in zip(lessons, marked, strict=True):
        detector = lesson.detector(spans, blank)
        examples = [v for part in parts for v in ex.link_examples(detector, method, part)]
        of_links.append(blurred(examples, lesson, rng))
    links = fit_links(of_links, rng)
    lessons[0].detector(spans, links).save(SHIPPED / "detector")

    for world, corpus in CORPORA.items():
        fitted = {"all worlds": (spans, links)}
        if leave_out:
            others = [place for place, lesson in enumerate(lessons) if world not in lesson.worlds]
            without = fit_spans([of_spans[place] for place in others], rng)
            fitted["other worlds"] = without, fit_links([of_links[place] for place in others], rng)
        store, dev = stores[world], read_corpus(data, world, f"{corpus}-dev")
        for name, networks in fitted.items():
            detector = Detector(kb_statistics(store), *networks)
            print(f"{corpus}-dev, {name}: {figures(store, detector, method, dev)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--linkers", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="skip the fits that leave a world out")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, threadpool_limits(1):
        main(arguments.data, arguments.linkers, Path(folder), not arguments.quick)
