"""GERBIL's ways of counting. Each gives one row per document: matched, predicted, gold.

A wrong link is both a false positive and a false negative, an abstention only a false negative.
Any two entities outside the KB count as equal.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

import numpy as np

from ducklink.evaluation.metrics import Floats
from ducklink.evaluation.outcomes import Outcome

Rule = Callable[[Outcome], tuple[bool, bool, bool]]

RULES: dict[str, Rule] = {
    "all": lambda o: (o.right, o.link is not None, o.marked),
    "in_kb": lambda o: (o.hit, o.entity is not None, bool(o.gold)),
    "gs_in_kb": lambda o: (o.hit, bool(o.gold) and o.link is not None, bool(o.gold)),
    "nil": lambda o: (o.right and o.said_nil, o.said_nil, o.marked and not o.gold),
    "recognition": lambda o: (o.marked and o.link is not None, o.link is not None, o.marked),
}


def count(outcomes: Sequence[Outcome], documents: int, rule: str = "in_kb") -> Floats:
    """(documents, 3) counts under one of `RULES`, with the strong match: exact boundaries."""
    counts = np.zeros((documents, 3))
    np.add.at(counts, [outcome.document for outcome in outcomes], [*map(RULES[rule], outcomes)])
    return counts


def count_weakly(outcomes: Sequence[Outcome], documents: int) -> Floats:
    """InKB with the weak match: each mention takes the first unused link to its entity that overlaps it."""
    in_order = sorted(outcomes, key=lambda outcome: (outcome.document, outcome.start, outcome.end))
    unused: defaultdict[tuple[int, str | None], deque[Outcome]] = defaultdict(deque)
    for outcome in in_order:
        unused[outcome.document, outcome.entity].append(outcome)
    counts = count(outcomes, documents)
    counts[:, 0] = 0
    for mention in in_order:
        queues = (unused[mention.document, entity] for entity in mention.gold)
        counts[mention.document, 0] += any(_take_overlapping(queue, mention) for queue in queues)
    return counts


def _take_overlapping(links: deque[Outcome], mention: Outcome) -> bool:
    # Mentions come in order, so a link that ends before this one is of no use to any later one.
    while links and links[0].end <= mention.start:
        links.popleft()
    found = bool(links) and links[0].start < mention.end
    if found:
        links.popleft()
    return found
