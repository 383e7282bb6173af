"""spaCy's EntityLinker: by the prior alone without labels, and with its context model with them."""

import random
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
import spacy
from spacy.kb import Candidate, InMemoryLookupKB
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span
from spacy.training import Example

from benchmarks.peers.exchange import Answers, Inputs, Link, Text, fold

DIMENSIONS = 128
EPOCHS = 3
BATCH_DOCUMENTS = 4
DROPOUT = 0.1


@spacy.registry.misc("folded_candidates")
def folded_candidates() -> Callable[[InMemoryLookupKB, Span], Iterable[Candidate]]:
    return lambda kb, span: kb.get_alias_candidates(fold(span.text))


def build(inputs: Inputs, folder: Path) -> None:
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    # The linker encodes a whole sentence for each mention, so it is quicker if a line break ends one.
    nlp.add_pipe("sentencizer", config={"punct_chars": [*Sentencizer.default_punct_chars, "\n", "\n\n"]})
    kb = knowledge_base(nlp, inputs)
    config = {
        "incl_context": inputs.trained,
        "entity_vector_length": kb.entity_vector_length,
        "get_candidates": {"@misc": "folded_candidates"},
    }
    nlp.add_pipe("entity_linker", config=config).set_kb(lambda _: kb)
    if inputs.trained:
        train(nlp, [example(nlp, text) for text in inputs.texts("train") if any(text.labels)])
    else:
        nlp.initialize()
    nlp.to_disk(folder / "pipeline")


def knowledge_base(nlp: Language, inputs: Inputs) -> InMemoryLookupKB:
    entities = inputs.entities()
    vectors = entity_vectors(entities.values()) if inputs.trained else np.ones((len(entities), 1))
    kb = InMemoryLookupKB(nlp.vocab, vectors.shape[1])
    for entity, vector in zip(entities, vectors, strict=True):
        kb.add_entity(entity, 1, vector.tolist())
    for name, weights in inputs.folded_senses().items():
        total = sum(weights.values())
        if name:
            kb.add_alias(name, list(weights), [weight / total for weight in weights.values()])
    return kb


def entity_vectors(descriptions: Iterable[str]) -> np.ndarray:
    # Imported here, because linking does not need it and the load time would include it.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+", dtype=np.float32)
    weights = words.fit_transform(descriptions)
    projection = np.random.default_rng(0).standard_normal((weights.shape[1], DIMENSIONS), np.float32)
    return normalize(weights @ projection)


def example(nlp: Language, text: Text) -> Example:
    labels = {span: ids[0] for span, ids in zip(text.spans, text.labels, strict=True) if ids}
    sentences = nlp.get_pipe("sentencizer")
    return Example(*(sentences(marked(nlp, text.text, ids)) for ids in (dict.fromkeys(labels, ""), labels)))


def train(nlp: Language, examples: list[Example]) -> None:
    optimiser = nlp.initialize(lambda: examples)
    for _ in range(EPOCHS):
        random.shuffle(examples)
        losses: dict[str, float] = {}
        for batch in spacy.util.minibatch(examples, BATCH_DOCUMENTS):
            nlp.update(batch, drop=DROPOUT, sgd=optimiser, losses=losses)
        print(losses)


def marked(nlp: Language, text: str, labels: dict[tuple[int, int], str]) -> Doc:
    """The text with these spans as its entities. A token is cut where a span ends inside it."""
    doc = nlp.make_doc(text)
    cuts = {offset for span in labels if doc.char_span(*span) is None for offset in span}
    if cuts:
        pieces = [nlp.make_doc(text[start:end]) for start, end in pairwise(sorted({0, len(text), *cuts}))]
        doc = Doc.from_docs(pieces, ensure_whitespace=False, exclude=["spans", "tensor", "user_data"])
    spans = (doc.char_span(*span, "ENTITY", id_, alignment_mode="expand") for span, id_ in labels.items())
    doc.ents = spacy.util.filter_spans(spans)
    return doc


def load(folder: Path) -> Link:
    nlp = spacy.load(folder / "pipeline")
    random.seed(0)  # It breaks ties by shuffling.

    def link(texts: list[Text]) -> Answers:
        docs = nlp.pipe(marked(nlp, text.text, dict.fromkeys(text.spans, "")) for text in texts)
        return [[answer(doc, span) for span in text.spans] for text, doc in zip(texts, docs, strict=True)]

    return link


def answer(doc: Doc, span: tuple[int, int]) -> str | None:
    entity = doc.char_span(*span, alignment_mode="expand")[0].ent_kb_id_
    return None if entity in ("", "NIL") else entity
