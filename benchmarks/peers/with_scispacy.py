"""scispacy's abbreviation detector and candidate generator, over exact search."""

import re
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import spacy
from scipy import sparse
from scispacy.abbreviation import AbbreviationDetector
from scispacy.candidate_generation import CandidateGenerator, MentionCandidate
from sklearn.feature_extraction.text import TfidfVectorizer
from spacy.tokens import Doc
from sparse_dot_topn import sp_matmul_topn

from benchmarks.peers.exchange import Answers, Inputs, Link, Senses, Text, read_json, write_json

NEIGHBOURS = 5
"""Only the nearest name and its ties matter, and its default of 30 is slower."""
_WORD = re.compile(r"\w+(?:-\w+)*")


class ExactIndex:
    """What the candidate generator uses of an nmslib index."""

    def __init__(self, names_by_gram: sparse.csr_matrix) -> None:
        self.names_by_gram = names_by_gram

    def knnQueryBatch(self, vectors: sparse.csr_matrix, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
        best = sp_matmul_topn(vectors, self.names_by_gram, k)
        cuts = best.indptr[1:-1]
        return list(zip(np.split(best.indices, cuts), np.split(1 - best.data, cuts), strict=True))


def build(inputs: Inputs, folder: Path) -> None:
    senses = inputs.folded_senses()
    # As in `create_tfidf_ann_index`, less its `min_df`, which loses the rare 3-grams of short names.
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    sparse.save_npz(folder / "names.npz", grams.fit_transform(senses).T.tocsr(), compressed=False)
    joblib.dump(grams, folder / "grams.joblib")
    write_json(folder / "senses.json", senses)


def load(folder: Path) -> Link:
    senses: Senses = read_json(folder / "senses.json")
    index, grams = ExactIndex(sparse.load_npz(folder / "names.npz")), joblib.load(folder / "grams.joblib")
    generate = CandidateGenerator(index, grams, list(senses), SimpleNamespace(alias_to_cuis=senses))
    nlp = spacy.blank("en")
    find_abbreviations = AbbreviationDetector(nlp)

    def merit(candidate: MentionCandidate) -> tuple[float, float]:
        matches = zip(candidate.similarities, candidate.aliases, strict=True)
        return max((round(similarity, 5), senses[name][candidate.concept_id]) for similarity, name in matches)

    def link_one(text: Text) -> list[str | None]:
        lists = generate(spelt_out(text.names, find_abbreviations(nlp(text.text))), NEIGHBOURS)
        return [max(candidates, key=merit).concept_id if candidates else None for candidates in lists]

    def link(texts: list[Text]) -> Answers:
        return [link_one(text) for text in texts]

    return link


def spelt_out(names: list[str], doc: Doc) -> list[str]:
    """scispacy's linker expands only a mention that is a short form; this also expands one inside it."""
    long = {short.text: short._.long_form.text for short in doc._.abbreviations}
    return [long.get(name) or _WORD.sub(lambda word: long.get(word[0], word[0]), name) for name in names]
