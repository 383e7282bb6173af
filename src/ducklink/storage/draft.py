"""Write a linker folder: new parts go in a draft, and one rename of the manifest publishes them."""

import errno
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ducklink._core import progress
from ducklink.errors import LinkerFolderError, lack_of_room
from ducklink.storage.atomic import flush, replace_durably, sync
from ducklink.storage.checksums import Checksum
from ducklink.storage.folder import (
    DRAFT,
    FORMAT,
    LOCK,
    PARTS,
    Manifest,
    Snapshot,
    is_part_name,
    manifest_checksum,
    new_part_name,
    read_manifest,
)
from ducklink.storage.parts import MANIFEST, Part, StoredFile, save_json
from ducklink.storage.permissions import Permissions, limit_mode, limit_to, set_mode


class Draft:
    """The next version of a linker folder. Nothing of it shows until `publish`."""

    def __init__(self, target: Path, staging: Path) -> None:
        self.target = target
        self.scratch = staging / "scratch"
        self.replaces = _manifest_if_readable(target)
        self._root = staging / "linker"
        self._parts: dict[str, str] = {}
        self._dropped: set[str] = set()
        self._checksums: dict[tuple[str, str], Checksum] = {}
        """By part and file. A file that is taken over keeps its checksum, so damage is never signed anew."""
        self._linked: set[Path] = set()
        """Files shared with another part or linker, whose permissions are not this draft's to change."""
        self._source: Path | None = None
        shutil.rmtree(self._root, ignore_errors=True)
        staging.mkdir(mode=stat.S_IRWXU, exist_ok=True)
        (self._root / PARTS).mkdir(parents=True)
        self.scratch.mkdir(exist_ok=True)

    @property
    def has_new_parts(self) -> bool:
        return any((self._root / PARTS).iterdir())

    def resumable(self, run: str) -> Path:
        """A scratch folder as a killed writer left it, if that was the same `run`. The others are deleted."""
        for other in self.scratch.iterdir():
            if other.name != run:
                shutil.rmtree(other, ignore_errors=True)
        (self.scratch / run).mkdir(exist_ok=True)
        return self.scratch / run

    def new_part(self, role: str) -> Path:
        """An empty folder to fill."""
        self._parts[role] = new_part_name(role)
        folder = self._root / PARTS / self._parts[role]
        folder.mkdir()
        return folder

    def keep(self, role: str, part: Part) -> None:
        """Take a part over. Its files are hard-linked where they can be, and otherwise written."""
        if not part.is_changed and part.path.parent.resolve() == self.target / PARTS and part.path.exists():
            self._parts[role] = part.path.name
        else:
            folder, permissions = self.new_part(role), self._permissions(role)
            for name, file in part.files.items():
                if not (self._may_link(file, permissions) and file.link(folder / name)):
                    file.write(folder / name)
                elif file.checksum is not None:
                    self._linked.add(folder / name)
        for name, file in part.files.items():
            if file.checksum is not None:
                self._checksums[self._parts[role], name] = file.checksum

    def drop(self, role: str) -> None:
        """Leave a part of the source out of `keep_rest`."""
        self._dropped.add(role)

    def keep_rest(self, source: Snapshot) -> None:
        """Keep each part of `source` that has been neither written nor dropped."""
        assert source.format == FORMAT, "Open the source with open_upgraded."
        self._source = source.path
        for role, part in source.parts.items():
            if role not in self._parts and role not in self._dropped:
                self.keep(role, part)

    def preview(self, source: Snapshot) -> Snapshot:
        """`source` with the parts that have been written or dropped so far."""
        folders = {role: self._root / PARTS / name for role, name in self._parts.items()}
        written = {role: Part(folder) for role, folder in folders.items() if folder.exists()}
        return source.with_parts(**{**dict.fromkeys(self._dropped), **written})

    def require_current(self, source: Snapshot) -> None:
        """Refuse to write over a folder on the strength of an older version of it."""
        if source.path.resolve() == self.target and read_manifest(self.target)["version"] != source.version:
            raise LinkerFolderError(f"{source.path} has changed since it was loaded. Load it again first.")

    def publish(self, settings: Mapping[str, Any], *, trained_from: Mapping[str, str] | None = None) -> None:
        """Make the draft the folder's version, and delete the parts that it replaces.

        Args:
            settings: The linker's settings.
            trained_from: The linker that this one was trained from, if it holds nothing else of its own.
        """
        parts = self.target / PARTS
        save_json(self._root / MANIFEST, self._manifest(settings, trained_from))
        flush(self._root)
        parts.mkdir(exist_ok=True)
        self._set_permissions()
        for part in (self._root / PARTS).iterdir():
            if part.name in self._parts.values():
                part.rename(parts / part.name)
        sync(parts)
        replace_durably(self._root / MANIFEST, self.target / MANIFEST)
        _delete_unused_parts(self.target)

    def _manifest(self, settings: Mapping[str, Any], trained_from: Mapping[str, str] | None) -> Manifest:
        from importlib.metadata import version

        manifest = {
            "format": FORMAT,
            "writer": version("ducklink"),
            "version": uuid.uuid4().hex,
            "settings": dict(settings),
            "trained_from": trained_from,
            "parts": self._parts,
            "checksums": {name: self._checksums_of(name) for name in self._parts.values()},
            # Parts of format 1 cannot be told by their names, so they are listed until they are deleted.
            "replaced": sorted(_named_parts(self.target, self.replaces) - {*self._parts.values()}),
        }
        return manifest | {"manifest_checksum": manifest_checksum(manifest)}

    def _checksums_of(self, part: str) -> dict[str, str]:
        known = {name: checksum for (owner, name), checksum in self._checksums.items() if owner == part}
        if (folder := self._root / PARTS / part).exists():
            names = [file.name for file in folder.glob("[!.]*")]
        else:
            folder, names = self.target / PARTS / part, [*known]
        return {
            name: str(known[name].completed(folder / name) if name in known else Checksum.of(folder / name))
            for name in sorted(names)
        }

    def _may_link(self, file: StoredFile, permissions: Permissions | None) -> bool:
        """Files from elsewhere, such as the package's weights, are copied: they may change in place."""
        if file.path is None or not file.path.exists():
            return False
        if file.path.resolve().is_relative_to(self.target):
            return True
        return file.checksum is not None and (permissions is None or permissions.allows(file.path))

    def _permissions(self, role: str) -> Permissions | None:
        return Permissions.of(self.target, self.replaces, role) if (self.target / MANIFEST).exists() else None

    def _set_permissions(self) -> None:
        """Those of the linker that is replaced. A new folder is no more open than the one it comes from."""
        source = self._source and _manifest_if_readable(self._source)
        for role, name in self._parts.items():
            folder, own = self._root / PARTS / name, self._permissions(role)
            written = {folder, *folder.iterdir()} - self._linked if folder.exists() else set()
            if own is not None:
                for path in written:
                    own.apply(path)
            elif self._source and source:
                limit = Permissions.of(self._source, source, role)
                for path in written:
                    limit_mode(path, limit.folder_mode if path.is_dir() else limit.file_mode)
        if (self.target / MANIFEST).exists():
            Permissions.of(self.target, None).apply(self._root / MANIFEST)
        elif self._source and source:
            limit_to(self._root / MANIFEST, self._source / MANIFEST)
            limit_to(self.target / PARTS, self._source / PARTS)
            limit_to(self.target, self._source)


@contextmanager
def drafting(target: Path, *, keep_work: bool = False) -> Iterator[Draft]:
    """Become the only writer of `target`. What a killed writer left in `Draft.scratch` is still there.

    An error discards the draft, unless `keep_work` is set and there are files in its scratch.
    """
    target = target.resolve()
    with reporting_a_full_disk(target), _locked(target):
        _delete_unused_parts(target)
        try:
            yield Draft(target, target / DRAFT)
        except Exception:
            keep = keep_work and any(map(Path.is_file, (target / DRAFT / "scratch").rglob("*")))
            shutil.rmtree(target / DRAFT / "linker" if keep else target / DRAFT, ignore_errors=True)
            raise
        shutil.rmtree(target / DRAFT, ignore_errors=True)


@contextmanager
def assisting(target: Path) -> Iterator[Draft]:
    """For a process that helps the writer: its parts are thrown away, but its scratch is the writer's."""
    target = target.resolve()
    with tempfile.TemporaryDirectory() as staging:
        draft = Draft(target, Path(staging))
        draft.scratch = target / DRAFT / "scratch"
        yield draft


def _manifest_if_readable(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except LinkerFolderError:
        return None


def _named_parts(folder: Path, manifest: Manifest | None) -> set[str]:
    """The parts on disk that the manifest names, in use or replaced."""
    names = [*manifest["parts"].values(), *manifest.get("replaced", ())] if manifest else []
    return {part.name for part in (folder / PARTS).glob("*") if part.name in names}


def _delete_unused_parts(folder: Path) -> None:
    """Delete the parts that ducklink wrote and that are not in use. Any other folder is the user's."""
    if (manifest := _manifest_if_readable(folder)) is None:
        return
    own = _named_parts(folder, manifest)
    for part in (folder / PARTS).glob("*"):
        if (part.name in own or is_part_name(part.name)) and part.name not in manifest["parts"].values():
            with suppress(OSError):
                set_mode(part, stat.S_IRWXU)
            shutil.rmtree(part, ignore_errors=True)
            if part.exists():
                progress.note(f"{part} is no longer used, but could not be deleted.")


@contextmanager
def reporting_a_full_disk(target: Path) -> Iterator[None]:
    """Turn any library's error about lack of room into one plain error that names `target`."""
    try:
        yield
    except Exception as error:
        if (reason := lack_of_room(error)) is None:
            raise
        raise LinkerFolderError(
            f"{target} could not be written ({reason}). Nothing was changed. Free some space, and try again."
        ) from error


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """The lock lies inside `target`. Neither it nor a folder that was made only to hold it is left behind."""
    from filelock import FileLock, Timeout

    _check_replaceable(target)
    existed, lock = target.exists(), FileLock(target / LOCK)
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
            (target / LOCK).unlink()
            if not existed:
                target.rmdir()
        lock.release()


def _check_replaceable(target: Path) -> None:
    """A linker may be replaced, even a damaged one, and so may an empty folder or a killed writer's."""
    if not target.exists():
        return
    if target.is_dir():
        names = {path.name for path in target.iterdir()}
        if DRAFT in names or names <= {LOCK} or _manifest_if_readable(target):
            return
        files = (target / PARTS).glob("base-*/*")
        has_base = any(file.name in ("entities.arrow", "centre.npy") for file in files)
        if has_base and (MANIFEST in names or names <= {PARTS, LOCK}):
            return
    raise LinkerFolderError(
        f"{target} exists and is not a linker, so it is left alone. Choose another --out."
    )
