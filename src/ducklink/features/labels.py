"""Features of what labelled text has said about a mention's name and about its candidates."""

from dataclasses import dataclass

import numpy as np

from ducklink._core.hashing import number_distinct
from ducklink._core.lists import Features
from ducklink.candidates import generation as g
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.features.pairs import NamePairs, Pairs
from ducklink.kb.labels import Labels
from ducklink.text.name_keys import spelling_keys

SURROUNDING_WORDS = 3


@dataclass(frozen=True)
class LabelFeatures:
    labels: Labels

    def __call__(self, pairs: Pairs) -> Features:
        return self.counts(pairs) | _neighbours(pairs) | self._contexts(pairs)

    def counts(self, pairs: NamePairs) -> Features:
        candidates, support = pairs.candidates, pairs.candidates.support
        counts = support[:, g.LABEL_COUNT]
        totals = pairs.lists.total(counts)
        nil = self.labels.nil_names.of(spelling_keys(candidates.phrases))[pairs.queries]
        is_name = pairs.lists.highest(np.maximum(candidates.match["exact"], candidates.match["same_stems"]))
        return {
            "label_count": np.log1p(counts) / 2,
            "label_share": counts / (totals + nil + 0.5),
            "label_total": np.log1p(totals) / 3,
            "label_similarity": support[:, g.LABEL_SIMILARITY] ** 2,
            "label_paraphrase": support[:, g.LABEL_SIMILARITY] ** 2 * (1 - is_name),
            "label_other_form": np.log1p(support[:, g.OTHER_LABEL_COUNT]) / 2,
            "label_nil_share": nil / (totals + nil + 0.5),
            "label_entity": np.log1p(self.labels.entities.of(candidates.rows)) / 3,
        }

    def _contexts(self, pairs: Pairs) -> Features:
        tokenised, spans = pairs.tokenised, pairs.spans
        places = self.labels.entities.places(pairs.candidates.rows)
        seen, firsts = number_distinct(places)
        features = {"label_seen": places >= 0}
        for name, table, queries in (
            ("label_context", self.labels.contexts, tokenised.section_vectors[spans.sections]),
            ("label_surroundings", self.labels.surroundings, tokenised.around(spans, SURROUNDING_WORDS)),
        ):
            # The table's last row, which a place of -1 picks, is zeros.
            vectors = QuantisedVectors.of(table[places[firsts]])
            features[name] = pair_cosines(queries, pairs.lists.offsets, vectors, seen)
        return features


def _neighbours(pairs: Pairs) -> Features:
    """How the mention compares with the names that were labelled with the candidate. Many of them vote."""
    support, lists = pairs.candidates.support, pairs.lists
    features = {f"label_{field}": support[:, column] for field, column in g.OF_LABELLED_NAMES.items()}
    votes = features["label_similar_names"]
    return features | {
        "label_similar_names": np.log1p(votes),
        "label_votes_share": votes / (lists.total(votes) + 0.5),
        "label_similarity_margin": lists.margin(support[:, g.LABEL_SIMILARITY]),
    }
