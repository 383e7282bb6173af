"""Read a linker folder: immutable parts, and one manifest that names those in use."""

import json
import re
import uuid
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ducklink.errors import LinkerFolderError
from ducklink.storage.checksums import Checksum
from ducklink.storage.parts import MANIFEST, REMEDY, Part

FORMAT = 2
"""The format that is written. `lifecycle/upgrades.py` brings older ones up to it."""
PARTS, DRAFT, LOCK = "parts", ".ducklink-draft", ".ducklink-lock"
PART_NAME = re.compile(r"[\w-]+-[0-9a-f]{12,}")

Manifest = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    """One version of a linker folder, whole, whatever is written there afterwards."""

    path: Path
    version: str
    settings: Mapping[str, Any]
    parts: Mapping[str, Part]
    """By role, such as "base" or "ranker"."""
    format: int = FORMAT

    def with_parts(self, **parts: Part | None) -> "Snapshot":
        """Add or replace parts by role. `None` leaves one out."""
        merged = {**self.parts, **parts}
        return replace(self, parts={role: part for role, part in merged.items() if part is not None})

    def with_settings(self, **settings: Any) -> "Snapshot":
        return replace(self, settings={**self.settings, **settings})


def open_snapshot(path: Path) -> Snapshot:
    """Open a folder in the format that it has. `lifecycle.upgrades.open_upgraded` opens it for use."""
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
                return Snapshot(path, manifest["version"], manifest["settings"], parts, manifest["format"])


def _open_part(path: Path, name: str, manifest: Manifest) -> Part:
    try:
        return Part(path / PARTS / name, checksums_of(manifest, name))
    except FileNotFoundError as error:
        raise LinkerFolderError(f"{error.filename} is missing. {REMEDY}") from error


def read_manifest(path: Path) -> Manifest:
    """The manifest of the linker folder `path`, checked for its shape."""
    if not (path / MANIFEST).is_file():
        if (path / DRAFT).exists():
            raise LinkerFolderError(
                f"{path} is unfinished. Wait for the command that writes it, or repeat it."
            )
        what = f"is not a linker: it has no {MANIFEST}" if path.exists() else "does not exist"
        raise LinkerFolderError(f"{path} {what}. Give the folder that `ducklink build --out` wrote.")
    try:
        manifest: Manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise LinkerFolderError(
                f"{path / MANIFEST} has format {manifest['format']}, from ducklink {manifest.get('writer')}, "
                f"and this release reads up to {FORMAT}. Upgrade ducklink."
            )
        _check_manifest(manifest)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise LinkerFolderError(f"{path / MANIFEST} is damaged ({cause}). {REMEDY}") from error
    return manifest


def _check_manifest(manifest: Manifest) -> None:
    if manifest["format"] not in range(1, FORMAT + 1):
        raise ValueError("its format is unknown")
    if not all(map(PART_NAME.fullmatch, manifest["parts"].values())):
        raise ValueError("it names a part outside the folder")
    given = {*manifest, *manifest["settings"].keys(), *manifest["parts"]}
    if missing := {"version", "method", "base_iri", "base", "encoder", "lexicon", "detector"} - given:
        raise ValueError(f"it has no {min(missing)}")
    for part in manifest["parts"].values():
        if any(Path(name).name != name for name in checksums_of(manifest, part)):
            raise ValueError("it names a file outside the folder")


def checksums_of(manifest: Manifest, part: str) -> dict[str, Checksum]:
    """By file name. Format 1 also lists any hidden file that had strayed into the part; those are skipped."""
    listed = manifest["checksums"][part]
    return {name: Checksum.parse(text) for name, text in listed.items() if not name.startswith(".")}


def manifest_checksum(manifest: Manifest) -> str:
    """Covers everything in the manifest but its own entry."""
    content = {key: value for key, value in manifest.items() if key != "manifest_checksum"}
    return f"{zlib.crc32(json.dumps(content).encode()):08x}"


def new_part_name(role: str) -> str:
    """A random name that ends in its own checksum, so that no folder of the user's is mistaken for a part."""
    return _signed(f"{role}-{uuid.uuid4().hex[:12]}")


def is_part_name(name: str) -> bool:
    """Whether `new_part_name` made it."""
    return bool(PART_NAME.fullmatch(name)) and name == _signed(name[:-8])


def _signed(name: str) -> str:
    return f"{name}{zlib.crc32(name.encode()):08x}"


def is_own(path: Path, linker: Path) -> bool:
    """Whether ducklink itself keeps this file or folder in `linker`. All else there is left alone."""
    return path.parent == linker and path.name in (MANIFEST, PARTS, DRAFT, LOCK)
