"""A corpus to review, and what a test needs to know of a server that offers it."""

import json
from dataclasses import dataclass
from pathlib import Path

CORPUS = {
    "rodeo": "The rodeo came to Paris last spring.\r\nIt went on to Dallas.",
    "probe": "The probe flew past Mercury and Venus.",
    "train": "The train from Lyon was late, and so was the one from Paris.",
}


@dataclass(frozen=True)
class ReviewServer:
    address: str
    linker: Path
    corrections: Path


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def labels_in(path: Path) -> dict[str, dict[str, str | None]]:
    """By text, the label of the words that each mention's offsets cover."""
    return {
        line["text"]: {
            line["text"][m["start"] : m["end"]]: "no mention" if m.get("reject") else m["entity"]
            for m in line["mentions"]
        }
        for line in read_lines(path)
    }
