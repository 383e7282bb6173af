"""The few kinds of evidence that a person would name, and which kind each of the ranker's inputs is."""

from functools import cache

from ducklink.kb.segment import STATISTICS

KINDS = NAME, PRIOR, CONTEXT, GRAPH, OTHER_MENTIONS, LABELS, BI_ENCODER = (
    "name",
    "prior",
    "context",
    "graph",
    "other mentions",
    "labels",
    "bi-encoder",
)

# The first prefix that fits decides.
_PREFIXES = {
    LABELS: ("label_",),
    BI_ENCODER: ("biencoder", "box_"),
    PRIOR: ("count", "fame", "given_prior", *STATISTICS),
    GRAPH: tuple(f"{scope}_{tie}" for scope in ("section", "nearby") for tie in ("edge", "shared", "walks")),
    CONTEXT: (
        "topic_",
        "phrase_context_",
        "window_meaning",
        "section_meaning",
        "name_in_section",
        "description_in_section",
        "description_nearby",
        "description_adjacent",
    ),
    OTHER_MENTIONS: ("section_", "nearby_", "repeats_", "fuller_", "has_fuller", "short_form"),
}


@cache
def kind_of(evidence: str) -> str:
    return next((kind for kind, prefixes in _PREFIXES.items() if evidence.startswith(prefixes)), NAME)
