"""One training run, as a method's trainer receives it."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.records import Document
from ducklink.storage.draft import Draft

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Job:
    """What a method is given to train with."""

    store: Store
    """The linker that training starts from."""
    train: Sequence[Document]
    """Empty when there is only the KB to learn from."""
    dev: Sequence[Document]
    """The user's, or documents held out of `train`. Empty if there are too few to spare any."""
    preset: str
    config: Mapping[str, Any]
    """The user's changes to the preset."""
    seed: int
    threads: int
    draft: Draft
    """Where the trainer puts its parts. A part of the source that it does not write anew is kept."""
    checkpoints: Path
    """A folder that a killed run with the same source, labels and settings finds again."""
    held_out: bool = False
    """Whether `dev` was taken from the user's training documents, and so may be learnt from in the end."""

    @property
    def learnt(self) -> list[Document]:
        """All of the user's training documents, the held-out ones too."""
        return [*self.train, *(self.dev if self.held_out else ())]

    def settings(self, presets: Mapping[str, Settings]) -> Settings:
        """The chosen preset, a dataclass, with the user's changes checked and applied."""
        if self.preset not in presets:
            raise InputError(f"This method has no preset {self.preset!r}. Choose from {', '.join(presets)}.")
        preset: Any = presets[self.preset]
        try:
            return msgspec.convert(_changed(dataclasses.asdict(preset), self.config), type(preset))
        except msgspec.ValidationError as error:
            raise InputError(f"The config does not fit this method: {str(error).rstrip('.')}.") from error


Trainer = Callable[[Job], Sequence[str]]
"""Writes its parts to `job.draft`, and returns what the user should be told, a line each."""


def _changed(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in changes.items():
        if name not in settings:
            raise InputError(
                f"The config has an unknown setting {name!r}. Choose from {', '.join(settings)}."
            )
        nested = isinstance(settings[name], dict) and isinstance(value, Mapping)
        settings[name] = _changed(settings[name], value) if nested else value
    return settings
