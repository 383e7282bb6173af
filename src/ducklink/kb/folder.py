"""The linker folder: immutable parts, named by one manifest that is replaced atomically under a lock."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ducklink.errors import LinkerFolderError
from ducklink.parts import Part, save_json

FORMAT = 1
MANIFEST = "ducklink.json"
_PARTS = "parts"
_PART_NAME = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Snapshot:
    """One version of a linker folder, whole, whatever is written there afterwards."""

    path: Path
    version: str
    settings: Mapping[str, Any]
    parts: Mapping[str, Part]


def open_snapshot(path: Path) -> Snapshot:
    while True:
        manifest = read_manifest(path)
        try:
            parts = {role: Part(path / _PARTS / name) for role, name in manifest["parts"].items()}
        except FileNotFoundError as error:
            if read_manifest(path) == manifest:
                raise LinkerFolderError(
                    f"{error.filename} is missing. Copy the whole linker folder again, or rebuild it."
                ) from error
            continue
        # A writer may have been deleting these parts while they were listed.
        if read_manifest(path) == manifest:
            return Snapshot(path, manifest["version"], manifest["settings"], parts)


def read_manifest(path: Path) -> dict[str, Any]:
    if not (path / MANIFEST).is_file():
        what = f"is not a linker: it has no {MANIFEST}" if path.exists() else "does not exist"
        raise LinkerFolderError(f"{path} {what}. Give the folder that `ducklink build --out` wrote.")
    try:
        manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise LinkerFolderError(
                f"{path} has format {manifest['format']}, and this release reads up to {FORMAT}. "
                "Upgrade ducklink."
            )
        if not all(map(_PART_NAME.fullmatch, manifest["parts"].values())) or "settings" not in manifest:
            raise ValueError("it names a part outside the folder, or has no settings")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LinkerFolderError(f"{path / MANIFEST} is damaged ({error}). Rebuild the linker.") from error
    return manifest


class Draft:
    """The next version of a linker folder. Nothing of it shows until `publish`."""

    def __init__(self, target: Path, staging: Path) -> None:
        self.target = target
        self.scratch = staging / "scratch"
        self._root = staging / "linker"
        self._parts: dict[str, str] = {}
        self._dropped: set[str] = set()
        shutil.rmtree(self._root, ignore_errors=True)
        (self._root / _PARTS).mkdir(parents=True)
        self.scratch.mkdir(exist_ok=True)

    def new_part(self, role: str) -> Path:
        """An empty folder to fill."""
        self._parts[role] = f"{role}-{uuid.uuid4().hex[:12]}"
        folder = self._root / _PARTS / self._parts[role]
        folder.mkdir()
        return folder

    def keep(self, role: str, part: Part) -> None:
        """Take a part over unchanged, by hard links where the file system allows."""
        if part.path.parent.resolve() == (self.target / _PARTS).resolve() and part.path.exists():
            self._parts[role] = part.path.name
        else:
            part.link_into(self.new_part(role))

    def drop(self, role: str) -> None:
        """Leave a part of the source out of `keep_rest`."""
        self._dropped.add(role)

    def keep_rest(self, source: Snapshot) -> None:
        for role, part in source.parts.items():
            if role not in self._parts and role not in self._dropped:
                self.keep(role, part)

    def require_current(self, source: Snapshot) -> None:
        """Refuse to write over a folder on the strength of an older version of it."""
        if source.path.resolve() == self.target and read_manifest(self.target)["version"] != source.version:
            raise LinkerFolderError(f"{source.path} has changed since it was loaded. Load it again first.")

    def publish(self, settings: Mapping[str, Any]) -> None:
        manifest = {"format": FORMAT, "version": uuid.uuid4().hex, "settings": settings, "parts": self._parts}
        save_json(self._root / MANIFEST, manifest)
        _flush(self._root)
        _check_replaceable(self.target)
        if not self.target.exists():
            self._root.rename(self.target)
            return
        (self.target / _PARTS).mkdir(exist_ok=True)
        for part in (self._root / _PARTS).iterdir():
            part.rename(self.target / _PARTS / part.name)
        (self._root / MANIFEST).replace(self.target / MANIFEST)
        for part in (self.target / _PARTS).iterdir():
            if part.name not in self._parts.values():
                shutil.rmtree(part, ignore_errors=True)


@contextmanager
def drafting(target: Path) -> Iterator[Draft]:
    """Become the only writer of `target`. What a killed writer left in `Draft.scratch` is still there."""
    target = target.resolve()
    _check_replaceable(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with _lock(target):
        staging = _staging(target)
        try:
            yield Draft(target, staging)
        except Exception:
            shutil.rmtree(staging, ignore_errors=True)
            raise
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def assisting(target: Path) -> Iterator[Draft]:
    """For a process that helps the writer: its parts are thrown away, but its scratch is the writer's.

    The block ends when the writer is done.
    """
    target = target.resolve()
    with tempfile.TemporaryDirectory() as staging:
        draft = Draft(target, Path(staging))
        draft.scratch = _staging(target) / "scratch"
        yield draft
    with _lock(target):
        pass


def _lock(target: Path) -> AbstractContextManager[Any]:
    from filelock import FileLock

    return FileLock(target.with_name(f".{target.name}.lock"))


def _staging(target: Path) -> Path:
    """On the target's file system, so that publishing only renames."""
    return target / ".draft" if (target / MANIFEST).exists() else target.with_name(f".{target.name}.draft")


def _check_replaceable(target: Path) -> None:
    if target.exists() and not (target / MANIFEST).is_file() and (target.is_file() or any(target.iterdir())):
        raise LinkerFolderError(
            f"{target} exists and is not a linker, so it is left alone. Choose another --out."
        )


def _flush(folder: Path) -> None:
    """Put the files on disk before a manifest names them, so that a power cut cannot leave them empty."""
    for file in folder.rglob("*"):
        if file.is_file():
            descriptor = os.open(file, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
