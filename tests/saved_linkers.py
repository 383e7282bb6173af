"""The labels, settings and edits behind the saved linkers in tests/fixtures.

scripts/saved_linkers.py runs this under an earlier release, so it uses only the public interface.
"""

from ducklink import Linker
from tests.marking import marked

SENTENCES = [
    "[Mercury|mercury-planet] is in orbit near the Sun , and so is [Venus|venus] .",
    "[Mercury|mercury-element] is a toxic chemical metal , and so is [Cadmium|cadmium] .",
    "From [Paris|paris-tx] we drove to [Big Onion|dallas] and [Bat Town|austin] .",
    "From [Paris|paris-fr] we sailed the [Seine|seine] towards [Lyon|lyon] .",
    "They flew from [Austin|austin] to [France|france] .",
]
OPENINGS = ["", "Listen : ", "It is true . ", "They wrote this . ", "Some say : ", "Well , "]
TRAIN = [marked(opening + sentence) for opening in OPENINGS for sentence in SENTENCES]
UNSEEN = [marked("Today we heard : " + sentence) for sentence in SENTENCES]

_STAGES = ("first", "second", "third", "fine_tuning")
_GRAPH = {"dim": 8, "walks": 60}
CONFIGS = {
    "hybrid": {"biencoder_mentions": 10, "folds": 2, "steps": 200},
    "duck": {stage: {"steps": 40, "warmup": 2} for stage in _STAGES}
    | {"static": {"dim": 16, "wired": 4, "hidden": 16}, "types": {"held_out": 0.0}},
    "feedforward": {"graph": _GRAPH, "doc2vec": {"dim": 16, "epochs": 300}, "hidden": [24], "max_steps": 300},
    "end2end": {
        "graph": _GRAPH,
        "network": {"context_units": 8, "character_dim": 4, "dropout": 0.1},
        "rate": 0.005,
        "max_steps": 120,
    },
}


def edit(linker: Linker) -> None:
    """One edit of each kind."""
    entities = [
        {"id": "houston", "name": "Houston", "description": "large city in Texas", "aliases": "Space City"},
        {"id": "lyon", "description": "silk city of France", "other_ids": "Q456"},
    ]
    edges = [("houston", "located_in", "texas"), ("dallas", "twin", "outside:brno")]
    linker.add(
        {
            "entities": entities,
            "aliases": [{"entity": "dallas", "alias": "Big D", "count": 3}],
            "edges": [dict(zip(("subject", "relation", "object"), edge, strict=True)) for edge in edges],
            "relations": [{"id": "twin", "name": "twinned with"}],
        }
    )
    linker.remove(
        "austin",
        aliases=[{"entity": "lyon", "alias": "Lyons"}],
        edges=[{"subject": "marie-curie", "relation": "spouse", "object": "pierre-curie"}],
    )
