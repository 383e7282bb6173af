"""The one list of features, read from `registry.toml` by ranking, fitting, ablation and `inspect`."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Feature:
    family: str
    """What `inspect` groups it under, and what the training setting `without` names."""
    means: str
    weight: float = 0.0
    """Where fitting starts, in log odds: for a candidate's score, or for a span being a mention."""
    listed: float = 0.0
    """The same for the confidence that the right entity is among the candidates."""
    version: int = 1
    """Rises when the values change so much that a model fitted on the old ones would be wrong."""


Registry = Mapping[str, Feature]

FAMILIES = NAME, PRIOR, CONTEXT, GRAPH, OTHER_MENTIONS, LABELS, BI_ENCODER = (
    "name",
    "prior",
    "context",
    "graph",
    "other mentions",
    "labels",
    "bi-encoder",
)
"""The families of a candidate's features that come from outside the ranker, and so can be left out."""

_SCOPES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _registry(scope: str) -> Registry:
    families = _SCOPES[scope].items()
    return {name: Feature(family, **fields) for family, table in families for name, fields in table.items()}


CANDIDATE_FEATURES = _registry("candidate")
"""Of a mention paired with a candidate entity."""
SPAN_FEATURES = _registry("span")
"""Of a span of raw text that may be a mention."""


def in_families(names: Iterable[str], families: Iterable[str]) -> list[str]:
    """Those of some candidate features that belong to one of `families`."""
    wanted = set(families)
    return [name for name in names if CANDIDATE_FEATURES[name].family in wanted]
