"""Give the models of format 1 the registry's names and versions for their inputs."""

import numpy as np

from ducklink._core.mlp import Weights
from ducklink.features.models import load_mlp
from ducklink.features.registry import CANDIDATE_FEATURES
from ducklink.ranking.ranker import PASSES
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part
from ducklink.weights import SHIPPED

_MODELS = {
    "ranker": ("local", "round0", "round1", "confidence"),
    "detector": ("spans", "links"),
    "duck_decision": ("confidence",),
    "feedforward": ("prior",),
    "end2end": ("prior",),
}
_RENAMED = {
    "fame": "popularity_prior",
    "fame_behind": "popularity_margin",
    "citations": "description_links",
    "similarity_behind": "similarity_margin",
    "name_meaning": "name_cosine",
    "name_meaning_behind": "name_cosine_margin",
    "description_meaning": "description_cosine",
    "window_meaning": "window_cosine",
    "section_meaning": "section_cosine",
    "section_meaning_behind": "section_cosine_margin",
    "topic_meaning": "topic_cosine",
    "topic_of_name": "topic_name_cosine",
    "phrase_context_meaning": "phrase_context_cosine",
    "fuller_ends": "ends_full_name",
    "fuller_begins": "begins_full_name",
    "fuller_initials": "initials_of_full_name",
    "has_fuller": "has_full_name",
    "fuller_unknown": "full_name_unknown",
    "share": "probability",
    "doubt": "entropy",
    "biencoder_behind": "biencoder_margin",
    "section_shared_behind": "section_shared_margin",
    "section_walks_behind": "section_walks_margin",
    "leaning": "capital_ratio",
    "kb_leaning": "kb_capital_ratio",
    "before_leaning": "before_capital_ratio",
    "after_leaning": "after_capital_ratio",
    "before_capital_leaning": "before_proper",
    "after_capital_leaning": "after_proper",
    "given": "given_prior",
    "other_label_count": "label_other_form",
}
_OWN_SHARE, _SHIPPED_SHARE = 0.8, 0.3
_RESCALED_IN_PRIOR = {"label_count": 2 / 3, "label_other_form": 2 / 3}
"""The graph-embedding methods' prior had its own scale for these."""


def upgrade_models(snapshot: Snapshot) -> Snapshot:
    parts = {role: part for role, part in snapshot.parts.items() if role in _MODELS}
    # Format 1 read a missing feature as 0.
    absent = () if "biencoder" in snapshot.parts else ("biencoder", "biencoder_margin")
    for role in parts:
        factors = dict.fromkeys(absent, 0.0) | (_RESCALED_IN_PRIOR if "prior" in _MODELS[role] else {})
        for model in _MODELS[role]:
            parts[role] = _upgraded(parts[role], model, factors)
    return snapshot.with_parts(**parts)


def blended_with_shipped(ranker: Part) -> Part:
    """A trained ranker met names as format 1 compared them. Some of the shipped one makes up for that."""
    for name in PASSES:
        own, shipped = (load_mlp(part, name) for part in (ranker, Part(SHIPPED / "ranker")))
        model = own.scaled(_OWN_SHARE).plus(shipped.scaled(_SHIPPED_SHARE))
        versions = {feature: CANDIDATE_FEATURES[feature].version for feature in model.inputs}
        ranker = ranker.with_arrays(**{name: model.weights}).with_json(f"{name}.json", versions)
    return ranker


def _upgraded(part: Part, model: str, factors: dict[str, float]) -> Part:
    inputs = [_RENAMED.get(name, name) for name in part.json(f"{model}.json")]
    scales = np.array([factors.get(name, 1) for name in inputs], np.float32)
    kept = np.flatnonzero(scales)
    weights: Weights = part.group(model, Weights)
    linear, hidden = ((values * scales[:, None])[kept] for values in (weights.linear, weights.hidden))
    part = part.with_arrays(**{model: weights._replace(linear=linear, hidden=hidden)})
    return part.with_json(f"{model}.json", {inputs[row]: 1 for row in kept})
