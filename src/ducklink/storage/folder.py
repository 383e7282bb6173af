"""The linker folder: immutable parts, named by one manifest that is replaced atomically under a lock."""

import errno
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ducklink._core import progress
from ducklink.errors import LinkerFolderError
from ducklink.storage.checksums import checksums, verify
from ducklink.storage.parts import MANIFEST, Part, save_json

FORMAT = 1
_PARTS, _DRAFT, _LOCK = "parts", ".ducklink-draft", ".ducklink-lock"
_PART_NAME = re.compile(r"[\w-]+-[0-9a-f]{12}")


@dataclass(frozen=True)
class Snapshot:
    """One version of a linker folder, whole, whatever is written there afterwards."""

    path: Path
    version: str
    settings: Mapping[str, Any]
    parts: Mapping[str, Part]


def open_snapshot(path: Path) -> Snapshot:
    # A writer may delete the parts while they are opened. Then the manifest has changed, and names others.
    while True:
        manifest = read_manifest(path)
        try:
            parts = {role: _open_part(path, name, manifest) for role, name in manifest["parts"].items()}
        except LinkerFolderError:
            if read_manifest(path) == manifest:
                raise
        else:
            if read_manifest(path) == manifest:
                return Snapshot(path, manifest["version"], manifest["settings"], parts)


def _open_part(path: Path, name: str, manifest: Mapping[str, Any]) -> Part:
    try:
        verify(path / _PARTS / name, manifest.get("checksums", {}).get(name, {}))
        return Part(path / _PARTS / name)
    except FileNotFoundError as error:
        raise LinkerFolderError(
            f"{error.filename} is missing. Copy the whole linker folder again, or rebuild it."
        ) from error


def read_manifest(path: Path) -> dict[str, Any]:
    if not (path / MANIFEST).is_file():
        if (path / _DRAFT).exists():
            raise LinkerFolderError(
                f"{path} is unfinished. Wait for the command that writes it, or repeat it."
            )
        what = f"is not a linker: it has no {MANIFEST}" if path.exists() else "does not exist"
        raise LinkerFolderError(f"{path} {what}. Give the folder that `ducklink build --out` wrote.")
    try:
        manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise LinkerFolderError(
                f"{path} has format {manifest['format']}, and this release reads up to {FORMAT}. "
                "Upgrade ducklink."
            )
        _check_manifest(manifest)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LinkerFolderError(f"{path / MANIFEST} is damaged ({error}). Rebuild the linker.") from error
    return manifest


def _check_manifest(manifest: Mapping[str, Any]) -> None:
    if not all(map(_PART_NAME.fullmatch, manifest["parts"].values())):
        raise ValueError("it names a part outside the folder")
    if not all(isinstance(sums, dict) for sums in manifest.get("checksums", {}).values()):
        raise ValueError("its checksums are not by file")
    given = {*manifest, *manifest["settings"].keys(), *manifest["parts"]}
    if missing := {"version", "method", "base_iri", "base", "encoder", "lexicon", "detector"} - given:
        raise ValueError(f"it has no {min(missing)}")


def is_own(path: Path, linker: Path) -> bool:
    """Whether ducklink itself keeps this file or folder in `linker`. All else there is left alone."""
    return path.parent == linker and path.name in (MANIFEST, _PARTS, _DRAFT, _LOCK)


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

    @property
    def has_new_parts(self) -> bool:
        return any((self._root / _PARTS).iterdir())

    def resumable(self, run: str) -> Path:
        """A scratch folder as a killed writer left it, if that was the same `run`. The others are deleted."""
        for other in self.scratch.iterdir():
            if other.name != run:
                shutil.rmtree(other, ignore_errors=True)
        (self.scratch / run).mkdir(exist_ok=True)
        return self.scratch / run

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
        parts = self.target / _PARTS
        flush(self._root)
        parts.mkdir(exist_ok=True)
        for part in (self._root / _PARTS).iterdir():
            part.rename(parts / part.name)
        manifest = {"format": FORMAT, "version": uuid.uuid4().hex, "settings": settings, "parts": self._parts}
        sums = {name: checksums(parts / name) for name in self._parts.values()}
        save_json(self._root / MANIFEST, manifest | {"checksums": sums})
        flush(self._root)
        _sync(parts)
        (self._root / MANIFEST).replace(self.target / MANIFEST)
        _sync(self.target)
        for part in parts.iterdir():
            if _PART_NAME.fullmatch(part.name) and part.name not in self._parts.values():
                shutil.rmtree(part, ignore_errors=True)


@contextmanager
def drafting(target: Path, *, keep_work: bool = False) -> Iterator[Draft]:
    """Become the only writer of `target`. What a killed writer left in `Draft.scratch` is still there.

    An error discards the draft, unless `keep_work` is set and there are files in its scratch.
    """
    target = target.resolve()
    with _locked(target):
        try:
            yield Draft(target, target / _DRAFT)
        except Exception:
            if not (keep_work and any(map(Path.is_file, (target / _DRAFT / "scratch").rglob("*")))):
                shutil.rmtree(target / _DRAFT, ignore_errors=True)
            raise
        shutil.rmtree(target / _DRAFT, ignore_errors=True)


@contextmanager
def assisting(target: Path) -> Iterator[Draft]:
    """For a process that helps the writer: its parts are thrown away, but its scratch is the writer's."""
    target = target.resolve()
    with tempfile.TemporaryDirectory() as staging:
        draft = Draft(target, Path(staging))
        draft.scratch = target / _DRAFT / "scratch"
        yield draft


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """The lock lies inside `target`. Neither it nor a folder that was made only to hold it is left behind."""
    from filelock import FileLock, Timeout

    _check_replaceable(target)
    existed, lock = target.exists(), FileLock(target / _LOCK)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        progress.note(f"Waiting for another command that is writing to {target}.")
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        raise LinkerFolderError(
            f"{target} cannot be written to. Use a folder that you may change."
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):
            (target / _LOCK).unlink()
            if not existed:
                target.rmdir()
        lock.release()


def _check_replaceable(target: Path) -> None:
    """A linker may be replaced, and so may an empty folder or what a killed writer left in one."""
    if not target.exists():
        return
    if target.is_dir():
        names, parts = {path.name for path in target.iterdir()}, target / _PARTS
        is_ours = parts.is_dir() and any(_PART_NAME.fullmatch(part.name) for part in parts.iterdir())
        if (
            _DRAFT in names
            or names <= {_LOCK}
            or (is_ours and (MANIFEST in names or names <= {_PARTS, _LOCK}))
        ):
            return
    raise LinkerFolderError(
        f"{target} exists and is not a linker, so it is left alone. Choose another --out."
    )


def flush(folder: Path) -> None:
    """Put the files on disk before anything names them, so that a power cut cannot leave them empty."""
    for path in folder.rglob("*"):
        _sync(path)


def _sync(path: Path) -> None:
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
