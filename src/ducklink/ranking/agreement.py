"""Evidence for each candidate from the other mentions: edges, shared neighbours, DeepWalk and text vectors."""

import numpy as np

from ducklink.arrays import Array, Ragged, group_lists, offsets_of, owners_of, reduce_lists
from ducklink.encoders.vectors import Directions, pair_cosines, sum_rows
from ducklink.graph.coherence import TIES, Ballot, Neighbourhood, nearby_ties, section_ties
from ducklink.hashing import number_distinct
from ducklink.kb.store import Store
from ducklink.ranking.pairs import Evidence, Lists
from ducklink.reading import Spans

GRAPH_EVIDENCE = (
    *(f"{scope}_{tie}" for scope in ("section", "nearby") for tie in TIES if tie != "same"),
    "section_walks",
    "nearby_walks",
)
_LEAST_VOTE = 0.02
_NEIGHBOURING_SPANS = np.array([-2, -1, 1, 2])
_HALF_NEARNESS_WORDS = 3


class Agreement:
    """What is needed of the KB is gathered once; `evidence` is then asked for once a round of voting."""

    def __init__(self, store: Store, spans: Spans, names: Array, lists: Lists, rows: Array) -> None:
        """`names` has a key for each span, equal where they spell the same name."""
        self._lists = lists
        self._entities, firsts = number_distinct(rows)
        distinct = rows[firsts]
        self._graph = _neighbourhood(store, distinct)
        self._vectors = {
            "walks": Directions.of(store.take("graph_vectors", distinct)),
            "texts": Directions.of(store.take("text_vectors", distinct)),
        }
        self._group_of, leaders = number_distinct(names + spans.sections.astype(np.uint64))
        self._groups = group_lists(self._group_of, np.arange(len(spans)), len(leaders))
        self._sections = offsets_of(np.bincount(number_distinct(spans.sections[leaders])[0]))
        self._namesakes = number_distinct(self._group_of[lists.owners] << 32 | self._entities)[0]
        self._others, self._nearness = _nearby_spans(spans, self._group_of)

    def evidence(self, probabilities: Array, trust: Array) -> Evidence:
        """Each pair votes with its probability times the `trust` in its match."""
        lists = self._lists
        votes = (probabilities * trust).astype(np.float32)
        votes[votes < _LEAST_VOTE] = 0
        ballot = Ballot(lists.offsets, self._entities, votes)
        scopes = {
            "section": section_ties(ballot, self._graph, self._groups, self._sections),
            "nearby": nearby_ties(ballot, self._graph, self._others, self._nearness),
        }
        evidence = {
            f"{scope}_{tie}": column
            for scope, ties in scopes.items()
            for tie, column in zip(TIES, np.log1p(3 * ties.T, order="C") / 2, strict=True)
        }
        for kind, vectors in self._vectors.items():
            evidence |= self._closeness(kind, vectors, votes)
        sizes = np.diff(self._groups.offsets)[self._group_of][lists.owners]
        return evidence | {
            "repeats_agree": np.bincount(self._namesakes, probabilities)[self._namesakes] / sizes
            - probabilities,
            "section_shared_behind": lists.behind(evidence["section_shared"]),
            "section_walks_behind": lists.behind(evidence["section_walks"]),
        }

    def _closeness(self, kind: str, vectors: Directions, votes: Array) -> Evidence:
        offsets, entities, groups = self._lists.offsets, self._entities, self._groups
        of_spans = sum_rows(
            vectors.values, entities, votes * vectors.scales[entities], offsets[:-1], offsets[1:]
        )
        shares = 1 / np.diff(groups.offsets)[self._group_of[groups.values]]
        of_groups = sum_rows(of_spans, groups.values, shares, groups.offsets[:-1], groups.offsets[1:])
        of_sections = reduce_lists(np.add, of_groups, self._sections)
        rest = (of_sections[owners_of(self._sections)] - of_groups)[self._group_of]
        places = np.arange(len(of_spans) + 1) * self._others.shape[1]
        nearby = sum_rows(of_spans, self._others.ravel(), self._nearness.ravel(), places[:-1], places[1:])
        evidence = {}
        for scope, sums in (("section", rest), ("nearby", nearby)):
            # A direction made of few or doubtful votes counts for less.
            lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
            cosines = pair_cosines(sums, offsets, vectors, entities)
            evidence[f"{scope}_{kind}"] = cosines * (lengths / (lengths + 0.4))[self._lists.owners]
        return evidence


def _neighbourhood(store: Store, rows: Array) -> Neighbourhood:
    offsets, neighbours = store.take_lists("neighbours", rows)
    nodes = np.concatenate([rows, neighbours])
    numbers, firsts = number_distinct(nodes)
    return Neighbourhood(Ragged(offsets, numbers[len(rows) :]), store.take("specificity", nodes[firsts]))


def _nearby_spans(spans: Spans, groups: Array) -> tuple[Array, Array]:
    """The spans on either side of each span, and how near they are. Repeats of its own name do not count."""
    places = np.arange(len(spans))[:, None] + _NEIGHBOURING_SPANS
    others = np.clip(places, 0, len(spans) - 1)
    between = np.maximum(
        spans.firsts[others] - spans.lasts[:, None], spans.firsts[:, None] - spans.lasts[others]
    )
    counts = (others == places) & (spans.sections[others] == spans.sections[:, None]) & (between >= 0)
    counts &= groups[others] != groups[:, None]
    nearness = _HALF_NEARNESS_WORDS / (_HALF_NEARNESS_WORDS + between.clip(0)) / np.abs(_NEIGHBOURING_SPANS)
    return others, np.where(counts & (nearness > 0.05), nearness, 0).astype(np.float32)
