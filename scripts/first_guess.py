"""The weights that fitting starts from and is pulled back to, set by reasoning about log odds.

They decide where the data is silent: no single KB has alias counts, populations and short forms together.
"""

from ducklink._core.mlp import MLP
from ducklink.ranking.ranker import ROUNDS, Ranker

WIDTH = 32
OVERLAP = 0.75
"""Each weight below is what its evidence would be worth alone. Together they say much the same."""

LOCAL = {
    "exact": 1.5,
    "own_name": 1.0,
    "bare_name": 0.3,
    "as_written": 0.5,
    "count": 1.5,
    "count_share": 1.0,
    "same_stems": 1.0,
    "phrase_exact": 2.0,
    "phrase_same_stems": 2.0,
    "phrase_name_covered": 2.0,
    "derived": 3.0,
    "acronym": 4.0,
    "contraction": 3.0,
    "trigrams": 1.0,
    "query_covered": 2.0,
    "name_covered": 1.0,
    "similarity": 2.0,
    "own_similarity": 0.5,
    "ends_name": 1.0,
    "begins_name": 0.3,
    "given_prior": 3.0,
    "short_form": 1.0,
    "fuller_ends": 6.0,
    "fuller_begins": 2.0,
    "fuller_initials": 8.0,
    "fame": 4.0,
    "name_meaning": 3.0,
    "description_meaning": 1.0,
    "window_meaning": 1.5,
    "section_meaning": 2.0,
    "topic_meaning": 2.0,
    "topic_of_name": 2.0,
    "name_in_section": 1.0,
    "name_absent": -0.5,
    "description_in_section": 1.0,
    "description_nearby": 1.0,
    "description_adjacent": 1.5,
    "phrase_context_meaning": -0.7,
    "phrase_context_words": -0.4,
    "query_in_names": 1.5,
    "query_in_description": 0.5,
}
VOTES = {
    "section_same": 1.0,
    "section_edge": 1.5,
    "section_shared": 1.5,
    "section_shared_most": 1.0,
    "section_walks": 2.0,
    "section_texts": 1.0,
    "nearby_edge": 2.0,
    "nearby_shared": 1.0,
    "nearby_walks": 1.0,
    "nearby_texts": 1.0,
    "repeats_agree": 2.0,
}
LISTED = {"bias": -3.0, "exact": 2.0, "similarity": 3.0, "share": 1.0, "doubt": 0.0, "fuller_ends": 3.0}
UNLISTED = {"bias": -1.5}


def first_guess() -> Ranker:
    local, votes = ({name: OVERLAP * weight for name, weight in sums.items()} for sums in (LOCAL, VOTES))
    rounds = tuple(MLP.linear([{"local_score": 4.0} | votes], width=WIDTH) for _ in range(ROUNDS))
    return Ranker(MLP.linear([local], width=WIDTH), rounds, MLP.linear([LISTED, UNLISTED, {}], width=WIDTH))
