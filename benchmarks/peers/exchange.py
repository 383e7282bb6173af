"""What passes between the benchmark and a system. It runs in every environment: standard library only."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Span = tuple[int, int]
Senses = dict[str, dict[str, float]]
"""For each name, the entities that it may mean, each with a weight."""


class Text(NamedTuple):
    text: str
    spans: list[Span]
    labels: list[list[str]]
    """The acceptable ids for each span. Test documents have no such lists."""

    @property
    def names(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]


Answers = list[list[Any]]
"""For each text, an entity id or `None` for each of its spans."""
Link = Callable[[list[Text]], Answers]


@dataclass(frozen=True)
class Inputs:
    """One world as plain JSON, with or without what the train split teaches."""

    folder: Path
    trained: bool

    def entities(self) -> dict[str, str]:
        """Each id with its name and description."""
        return read_json(self.folder / "entities.json")

    def senses(self) -> Senses:
        return read_json(self.folder / ("senses-trained.json" if self.trained else "senses.json"))

    def folded_senses(self) -> Senses:
        """The senses of all spellings of a name together."""
        merged: Senses = defaultdict(dict)
        for name, weights in self.senses().items():
            totals = merged[fold(name)]
            for entity, weight in weights.items():
                totals[entity] = totals.get(entity, 0) + weight
        return dict(merged)

    def texts(self, split: str) -> list[Text]:
        rows = read_json(self.folder / f"{split}.json")
        return [Text(text, [tuple(span) for span in spans], labels) for text, spans, labels in rows]


def fold(name: str) -> str:
    return " ".join(name.casefold().split())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value))
