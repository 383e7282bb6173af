"""Check every byte of a linker folder against the checksums in its manifest."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ducklink._core import progress
from ducklink._core.progress import counted
from ducklink.errors import LinkerFolderError
from ducklink.storage.checksums import Checksum
from ducklink.storage.folder import PARTS, Manifest, checksums_of, manifest_checksum, read_manifest
from ducklink.storage.parts import MANIFEST, REMEDY

_State = tuple[Checksum, int, int, int]
"""A file's checksum, inode, size and time of last change."""


@dataclass(frozen=True)
class Verification:
    """What `verify` checked in a folder where it found no damage."""

    path: Path
    version: str
    """The version that was checked, as `Linker.version` gives it."""
    notes: tuple[str, ...]
    """What could not be checked in full, and which folders among the parts are not the linker's."""
    files: Mapping[Path, _State] = field(repr=False)

    def __str__(self) -> str:
        size = sum(checksum.size for checksum, *_ in self.files.values())
        summary = (
            f"No damage found in {self.path}: {counted(len(self.files), 'files')}, {size / 1e6:,.1f} MB."
        )
        return "\n".join([summary, *self.notes])


def verify(
    folder: str | PathLike[str], *, since: Verification | None = None, skip: Container[Path | None] = ()
) -> Verification:
    """Read every file of a linker, and compare it with its checksum.

    Args:
        folder: The linker folder. It need not load, and may be read-only.
        since: An earlier result. Files that have not changed on disk since then are not read again.
        skip: Files to leave unchecked.

    Raises:
        LinkerFolderError: It names each file that is damaged or missing.
    """
    path = Path(folder)
    # A writer may delete the parts while they are read. Then the manifest has changed, and names others.
    while True:
        manifest = read_manifest(path)
        expected = {
            file: checksum
            for part in manifest["parts"].values()
            for name, checksum in checksums_of(manifest, part).items()
            if (file := path / PARTS / part / name) not in skip
        }
        sound, faults = _check(expected, since.files if since else {})
        if not _is_intact(manifest):
            faults.insert(0, f"{path / MANIFEST} is damaged: it is not as it was written.")
        if not faults:
            return Verification(path, manifest["version"], _notes(path, manifest, expected), sound)
        if read_manifest(path) == manifest:
            raise LinkerFolderError("\n".join(faults) + f" {REMEDY}")


def _is_intact(manifest: Manifest) -> bool:
    if manifest["format"] == 1 and "manifest_checksum" not in manifest:
        return True
    return manifest.get("manifest_checksum") == manifest_checksum(manifest)


def _check(
    expected: Mapping[Path, Checksum], known: Mapping[Path, _State]
) -> tuple[dict[Path, _State], list[str]]:
    """The state of each sound file, and a sentence about each of the others."""
    sound, faults = {}, []
    with progress.task("Verifying", sum(checksum.size for checksum in expected.values())) as advance:
        for file, checksum in expected.items():
            try:
                status = file.stat()
                state = (checksum, status.st_ino, status.st_size, status.st_mtime_ns)
                if known.get(file) == state or checksum.matches(file, every_byte=True):
                    sound[file] = state
                else:
                    faults.append(f"{file} is damaged: it is not as it was written.")
            except FileNotFoundError:
                faults.append(f"{file} is missing.")
            advance(checksum.size)
    return sound, faults


def _notes(path: Path, manifest: Manifest, expected: Mapping[Path, Checksum]) -> tuple[str, ...]:
    notes = []
    if sampled := sum(checksum.full is None for checksum in expected.values()):
        notes.append(
            f"Only the size and a sample of {counted(sampled, 'large files')} could be checked: format 1 "
            "holds no full checksums. The next command that writes to the folder adds them."
        )
    if late := sum(checksum.late for checksum in expected.values()):
        notes.append(
            f"For {counted(late, 'large files')} the full checksum dates from the upgrade of the folder, "
            "so earlier damage would not show."
        )
    if others := sorted({part.name for part in (path / PARTS).glob("[!.]*")} - {*manifest["parts"].values()}):
        notes.append(f"Not in use, and not checked: {', '.join(f'{PARTS}/{name}' for name in others)}.")
    return tuple(notes)
