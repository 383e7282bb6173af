"""Which existing linkers `train` may replace: only those that hold nothing but what its source gave them."""

import os
from pathlib import Path

from ducklink.errors import LinkerFolderError
from ducklink.lifecycle.roles import is_trained
from ducklink.storage.folder import Manifest, Snapshot, checksums_of, read_manifest
from ducklink.storage.parts import MANIFEST

_TELLING_FILES = ("entities.arrow", "graph_vectors.npy")


def origin(source: Snapshot, out: Path) -> dict[str, str] | None:
    """The manifest's `trained_from`. A later edit or rebuild of `out` drops it, and so protects itself."""
    folder = source.path.resolve()
    if folder == out:
        return None
    path = os.path.relpath(folder, out) if folder.drive == out.drive else str(folder)
    return {"path": path, "version": source.version}


def require_replaceable(source: Snapshot, out: Path) -> None:
    """Refuse an `out` that holds any linker but `source`, a copy of it, or an earlier output from it."""
    if not (out / MANIFEST).exists() or (own := origin(source, out)) is None:
        return
    target = read_manifest(out)
    earlier = target.get("trained_from") or {}
    if (
        target["version"] == source.version
        or any(earlier.get(key) == value for key, value in own.items())
        or _is_parent(target, source)
        or _trained_from_in_format_1(target, source)
    ):
        return
    raise LinkerFolderError(
        f"{out} holds a linker that was not trained from {source.path}, or that has changed since, so it is "
        "left alone. Choose another --out, or delete that folder first."
    )


def _is_parent(target: Manifest, source: Snapshot) -> bool:
    if not (source.path / MANIFEST).exists():
        return False
    return target["version"] == (read_manifest(source.path).get("trained_from") or {}).get("version")


def _trained_from_in_format_1(target: Manifest, source: Snapshot) -> bool:
    """Format 1 records no origin, but training took the source's segments over unchanged."""
    return (
        target["format"] == 1
        and is_trained(target["settings"])
        and all(
            role in source.parts
            and (own := source.parts[role].files[file].checksum) is not None
            and own.sampled == checksums_of(target, target["parts"][role])[file].sampled
            for role in ("base", "edits")
            for file in _TELLING_FILES
            if role in target["parts"]
        )
    )
