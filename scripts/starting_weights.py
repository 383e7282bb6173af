"""The ranker that fitting starts from and is pulled back to: the registry's weights, set by reasoning.

They decide where the data is silent: no single KB has alias counts, populations and short forms together.
"""

from ducklink._core.mlp import MLP
from ducklink.features.collective import COLLECTIVE_FEATURES
from ducklink.features.registry import BI_ENCODER, CANDIDATE_FEATURES, LABELS
from ducklink.ranking.ranker import PASSES, Ranker

WIDTH = 32


def starting_ranker() -> Ranker:
    features = {name: f for name, f in CANDIDATE_FEATURES.items() if f.family not in (LABELS, BI_ENCODER)}
    weights = {name: feature.weight for name, feature in features.items() if feature.weight}
    later = {
        name: weight for name, weight in weights.items() if name in (*COLLECTIVE_FEATURES, "local_score")
    }
    local = {name: weight for name, weight in weights.items() if name not in later}
    listed = {name: feature.listed for name, feature in features.items() if feature.listed}
    return Ranker(
        (MLP.linear([local], width=WIDTH), *(MLP.linear([later], width=WIDTH) for _ in PASSES[1:])),
        MLP.linear([listed | {"bias": -3.0, "entropy": 0.0}, {"bias": -1.5}, {}], width=WIDTH),
    )
