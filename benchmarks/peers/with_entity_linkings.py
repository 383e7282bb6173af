"""The prior retriever of entity-linkings."""

import random
from collections.abc import Iterator
from pathlib import Path

from datasets import Dataset
from entity_linkings import EntityDictionary, get_retrievers

from benchmarks.peers.exchange import Answers, Inputs, Link, Text, write_json

Prior = get_retrievers("prior")


class IdsAsNames(EntityDictionary):
    """Its index drops names with spaces and cannot tell namesakes apart, so each id is its own name.

    That also spares the build a look-up in a `Dataset` for each sense, which would take minutes.
    """

    def __iter__(self) -> Iterator[dict[str, str]]:
        return map(self.get_from_title, self.id_to_index)

    def get_from_title(self, title: str) -> dict[str, str]:
        return {"id": title, "name": title}


def build(inputs: Inputs, folder: Path) -> None:
    ids = list(inputs.entities())
    entities = Dataset.from_dict({"id": ids, "name": ids, "description": [""] * len(ids)})
    entities.save_to_disk(folder / "dictionary")
    write_json(folder / "counts.json", inputs.senses())
    retriever = Prior(IdsAsNames(entities), Prior.Config(model_name_or_path=str(folder / "counts.json")))
    retriever.create_indexer().save_index(str(folder / "index"))


def load(folder: Path) -> Link:
    dictionary = IdsAsNames(Dataset.load_from_disk(folder / "dictionary"))
    index = Prior(dictionary, index_path=str(folder / "index")).indexer
    random.seed(0)  # It answers at random when it has no candidate.

    def link(texts: list[Text]) -> Answers:
        # `predict` gives the same answers, but reads each one's row from the dictionary as well.
        return [[ids[0] for ids in index.search_knn(text.names, top_k=1)[1]] for text in texts]

    return link
