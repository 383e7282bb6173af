"""Fit the ranker that every new linker starts with, on the train corpora of all three worlds.

With --held-out, also write one ranker for each world, fitted on the other two, for `benchmarks.accuracy`.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ducklink.methods.hybrid.fitting import (
    PARTIAL_NIL_WEIGHT,
    RankerSettings,
    RankingExamples,
    fit_ranker,
    ranking_examples,
)
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.ranker import Ranker
from ducklink.training.examples import read_examples
from ducklink.training.optimiser import OptimiserSettings
from ducklink.weights import SHIPPED
from scripts.starting_weights import starting_ranker
from scripts.thinning import thinned_at_random
from scripts.worlds import TRAIN, Worlds

DOCUMENTS_A_CORPUS = 600
WEIGHT_A_WORLD = 3000
THINNED_WEIGHT, THINNED_DOCUMENTS = 0.3, 25
# Strong priors: what matters is a KB unlike all three.
SETTINGS = RankerSettings(OptimiserSettings(200, 600, steps=800), OptimiserSettings(5, 30, steps=800))


def world_lessons(worlds: Worlds, world: str, rng: np.random.Generator) -> list[RankingExamples]:
    store, method = worlds.linker(world).store, Hybrid(starting_ranker())
    lessons = []
    for corpus in TRAIN[world]:
        every = worlds.documents(world, corpus)
        documents = [every[place] for place in rng.permutation(len(every))[:DOCUMENTS_A_CORPUS]]
        nil_weight = PARTIAL_NIL_WEIGHT if documents[0].partial else 1
        lessons += ranking_examples(method, read_examples(store, documents), nil_weight=nil_weight)
        for start in range(0, len(documents), THINNED_DOCUMENTS):
            examples = read_examples(
                thinned_at_random(store, rng), documents[start : start + THINNED_DOCUMENTS]
            )
            lessons += ranking_examples(method, examples, weight=THINNED_WEIGHT, nil_weight=nil_weight)
    total = sum(lesson.weights.sum() for lesson in lessons)
    for lesson in lessons:
        lesson.weights *= WEIGHT_A_WORLD / total
    return lessons


def fit(lessons: Iterable[list[RankingExamples]], settings: RankerSettings = SETTINGS) -> Ranker:
    pooled = [lesson for world in lessons for lesson in world]
    return fit_ranker(starting_ranker(), pooled, settings, np.random.default_rng(0))


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    worlds = Worlds(arguments.data, arguments.linkers)
    lessons = {world: world_lessons(worlds, world, np.random.default_rng(0)) for world in TRAIN}
    fit(lessons.values()).save(SHIPPED / "ranker")
    for world in TRAIN if arguments.held_out else ():
        fit(lessons[other] for other in TRAIN if other != world).save(arguments.held_out / world)


if __name__ == "__main__":
    main()
