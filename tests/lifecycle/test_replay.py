"""After any run of edits, a rebuild from the same sources must give the KB that the edits left."""

import random
from pathlib import Path

import pytest

from ducklink import Linker
from ducklink.kb.changes import CLEARABLE
from tests.kb.test_edit_sequences import IDS, Model
from tests.kb_contents import kb_of


def edit_at_random(linker: Linker, model: Model, chance: random.Random) -> None:
    id = chance.choice(sorted(model.entities))
    match chance.choice(["add", "add", "remove", "remove", "clear", "other id"]):
        case "add":
            linker.add(model.add(chance))
        case "remove":
            ids, tables = model.remove(chance)
            linker.remove(*ids, **tables)
        case "clear":
            linker.remove(id, clear=chance.sample(CLEARABLE, 2))
        case _:
            linker.add([{"id": id, "other_ids": f"x{chance.choice(IDS)}"}])


@pytest.mark.parametrize("seed", range(3))
def test_a_rebuild_from_the_same_sources_changes_nothing(seed: int, tmp_path: Path, encoder: Path) -> None:
    chance, model = random.Random(seed), Model()
    sources = model.add(chance, most=9)
    linker = Linker.build(sources, out=tmp_path / "linker", encoder=encoder, threads=1)
    for _ in range(2):
        for _ in range(6):
            edit_at_random(linker, model, chance)
        edited, linker = kb_of(linker), Linker.build(sources, out=linker.path, encoder=encoder, threads=1)
        assert kb_of(linker) == edited
