"""Split documents into folds that differ from each other about as much as new text will."""

from collections.abc import Sequence

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.native_threads import native_threads
from ducklink.batch.splitting import batches
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.embeddings.vectors import unit
from ducklink.kb.store import Store
from ducklink.records import Document

_BLOCKS_PER_FOLD = 4
_DOCUMENTS_PER_TOPIC, _MAX_TOPICS = 40, 200
_OPENING_CHARACTERS = 600


def split_folds(documents: Sequence[Document], count: int) -> list[list[Document]]:
    """Up to `count` folds. Neighbouring documents tend to share a source and a story, so stay together."""
    return _gathered(documents, _by_block(len(documents), count))


def split_by_topic(
    store: Store, documents: Sequence[Document], count: int, rng: np.random.Generator
) -> list[list[Document]]:
    """As `split_folds`, but the documents are clustered, and every other topic falls in one fold whole.

    A model evaluated on those folds shows what labels are worth on a subject that they never covered.
    """
    folds, topics = _by_block(len(documents), count), min(len(documents) // _DOCUMENTS_PER_TOPIC, _MAX_TOPICS)
    if topics >= 2 * count:
        topic_of = _topics(store, documents, topics, rng)
        folds = np.where(topic_of % 2, folds, topic_of // 2 % count)
    return _gathered(documents, folds)


def _by_block(documents: int, count: int) -> Array:
    return np.arange(documents) // max(documents // (count * _BLOCKS_PER_FOLD), 1) % count


def _gathered(documents: Sequence[Document], folds: Array) -> list[list[Document]]:
    return [
        [documents[place] for place in np.flatnonzero(folds == fold).tolist()] for fold in np.unique(folds)
    ]


def _topics(store: Store, documents: Sequence[Document], count: int, rng: np.random.Generator) -> Array:
    import faiss

    openings = batches(Document(document.text[:_OPENING_CHARACTERS]) for document in documents)
    vectors = unit(
        np.concatenate([TokenisedBatch([d.text for d in batch], store).topic_vectors for batch in openings])
    )
    clusters = faiss.Kmeans(vectors.shape[1], count, spherical=True, seed=int(rng.integers(2**31)))
    with native_threads(1):  # OpenMP's threads would not survive a later fork.
        clusters.train(vectors)
        return clusters.assign(vectors)[1]
