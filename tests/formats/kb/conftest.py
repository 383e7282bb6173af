import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from ducklink.formats.kb.sources import SourceOptions, read_sources


@dataclass
class Read:
    """A knowledge base as plain Python values."""

    entities: dict[str, dict[str, Any]]
    aliases: list[tuple[str, str, float | None]]
    edges: set[tuple[str, str | None, str]]
    relations: dict[str, str | None]
    notes: str

    @property
    def names(self) -> dict[str, str]:
        return {identifier: entity["name"] for identifier, entity in self.entities.items()}


@pytest.fixture
def read(tmp_path: Path) -> Callable[..., Read]:
    def read(*sources: object, edit: bool = False, **options: Any) -> Read:
        scratch = Path(tempfile.mkdtemp(dir=tmp_path, prefix="."))
        tables = read_sources(sources, scratch, SourceOptions(**options), edit=edit)
        entities = tables.entities.collect()
        assert entities["id"].to_list() == sorted(set(entities["id"]))
        return Read(
            {row["id"]: row for row in entities.iter_rows(named=True)},
            sorted(tables.names.collect().rows(), key=lambda row: row[:2]),
            set(tables.edges.collect().rows()),
            dict(tables.relations.select("id", "name").collect().rows()),
            "\n".join(tables.notes),
        )

    return read


@pytest.fixture
def write(tmp_path: Path) -> Callable[[str, str | bytes], Path]:
    def write(name: str, content: str | bytes) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
