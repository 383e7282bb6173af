"""Evidence for each candidate from the other names in its section: by edges, DeepWalk and text vectors."""

import numpy as np

from ducklink.arrays import Array, Ragged, group_lists, lengths_of, offsets_of, owners_of, reduce_lists
from ducklink.encoders.vectors import Directions, pair_cosines, sum_rows
from ducklink.graph.coherence import TIES, Ballot, Neighbourhood, nearby_ties, section_ties
from ducklink.hashing import number_distinct
from ducklink.kb.store import Store
from ducklink.ranking.pairs import Evidence, Lists
from ducklink.ranking.voters import Voters

GRAPH_EVIDENCE = (
    *(f"{scope}_{tie}" for scope in ("section", "nearby") for tie in TIES if tie != "same"),
    "section_walks",
    "nearby_walks",
)
_LEAST_VOTE = 0.02
_BYSTANDER_VOTE = 0.3
_NEIGHBOURING_SPANS = np.array([-2, -1, 1, 2])
_HALF_NEARNESS_WORDS = 3


class Agreement:
    """What is needed of the KB is gathered once; `evidence` is then asked for once a round of voting."""

    def __init__(self, store: Store, voters: Voters, lists: Lists, rows: Array) -> None:
        self._bystanders = len(voters.bystanders)
        self._lists = lists = Lists(np.append(lists.offsets, len(rows) + 1 + np.arange(self._bystanders)))
        rows = np.concatenate([rows, voters.bystanders])
        self._entities, firsts = number_distinct(rows)
        distinct = rows[firsts]
        self._graph = _neighbourhood(store, distinct)
        self._vectors = {
            "walks": Directions.of(store.take("graph_vectors", distinct)),
            "texts": Directions.of(store.take("text_vectors", distinct)),
        }
        order = np.lexsort((voters.firsts, voters.sections))
        numbers, leaders = number_distinct((voters.names + voters.sections.astype(np.uint64))[order])
        self._group_of = numbers[np.argsort(order)]
        self._groups = group_lists(numbers, order, len(leaders))
        self._sections = offsets_of(np.bincount(number_distinct(voters.sections[order[leaders]])[0]))
        self._sizes = lengths_of(self._groups.offsets)[self._group_of]
        self._section_of = owners_of(self._sections)
        self._namesakes = number_distinct(self._group_of[lists.owners] << 32 | self._entities)[0]
        self._others, self._nearness = _nearby_voters(voters, order, self._group_of)

    def evidence(self, probabilities: Array, trust: Array) -> Evidence:
        """Each pair votes with its probability times the `trust` in its match."""
        lists, asked = self._lists, len(probabilities)
        votes = np.append(probabilities * trust, np.full(self._bystanders, _BYSTANDER_VOTE)).astype(
            np.float32
        )
        probabilities = np.append(probabilities, np.ones(self._bystanders))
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
        sizes = self._sizes[lists.owners]
        evidence |= {
            "repeats_agree": np.bincount(self._namesakes, probabilities)[self._namesakes] / sizes
            - probabilities,
            "section_shared_behind": lists.behind(evidence["section_shared"]),
            "section_walks_behind": lists.behind(evidence["section_walks"]),
        }
        return {name: values[:asked] for name, values in evidence.items()}

    def _closeness(self, kind: str, vectors: Directions, votes: Array) -> Evidence:
        offsets, entities, groups = self._lists.offsets, self._entities, self._groups
        of_spans = sum_rows(
            vectors.values, entities, votes * vectors.scales[entities], offsets[:-1], offsets[1:]
        )
        shares = 1 / self._sizes[groups.values]
        of_groups = sum_rows(of_spans, groups.values, shares, groups.offsets[:-1], groups.offsets[1:])
        of_sections = reduce_lists(np.add, of_groups, self._sections)
        rest = (of_sections[self._section_of] - of_groups)[self._group_of]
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


def _nearby_voters(voters: Voters, order: Array, groups: Array) -> tuple[Array, Array]:
    """The voters on either side of each voter, and how near they are. Its own name does not count."""
    firsts, lasts, sections = voters.firsts, voters.lasts, voters.sections
    places = np.argsort(order)[:, None] + _NEIGHBOURING_SPANS
    others = order[np.clip(places, 0, len(order) - 1)]
    between = np.maximum(firsts[others] - lasts[:, None], firsts[:, None] - lasts[others])
    counts = (places >= 0) & (places < len(order)) & (sections[others] == sections[:, None]) & (between >= 0)
    counts &= groups[others] != groups[:, None]
    nearness = _HALF_NEARNESS_WORDS / (_HALF_NEARNESS_WORDS + between.clip(0)) / np.abs(_NEIGHBOURING_SPANS)
    return others, np.where(counts & (nearness > 0.05), nearness, 0).astype(np.float32)
