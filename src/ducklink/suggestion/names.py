"""Tell which mentions are forms of one name, and what labels have said of it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ducklink.kb.labels import load_labels
from ducklink.kb.store import Store
from ducklink.suggestion.choice import Name
from ducklink.text.name_keys import spelling_keys
from ducklink.text.phrases import PLUS


def names_of(store: Store, texts: Sequence[str]) -> Iterator[Name]:
    """Texts share a key if they have the same stems, as "stem cells" and "Stem-cell" do."""
    _, phrases = store.lexicon.read(texts)
    symbols = phrases.tokens["symbol"]
    terms = list(zip(phrases.per_token("term").tolist(), (symbols * (symbols >= PLUS)).tolist(), strict=True))
    labels = load_labels(store.snapshot)
    nil_counts = labels.nil_names.of(spelling_keys(phrases)) if labels else np.zeros(len(texts))
    for text, (first, last), nil_count in zip(texts, pairwise(phrases.offsets), nil_counts, strict=True):
        yield Name(tuple(terms[first:last]) or text, labelled_nil=bool(nil_count))
