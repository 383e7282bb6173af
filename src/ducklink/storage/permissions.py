"""Keep what is written for a linker as private as the linker already is."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import and_
from pathlib import Path

from ducklink.storage.folder import PARTS, Manifest
from ducklink.storage.parts import MANIFEST


@dataclass(frozen=True)
class Permissions:
    file_mode: int
    folder_mode: int
    owner: int
    group: int

    @classmethod
    def of(cls, linker: Path, manifest: Manifest | None, role: str = "base") -> "Permissions":
        """For a new part: what the manifest, the base and the part that it replaces all allow."""
        named = manifest["parts"] if manifest else {}
        parts = [linker / PARTS / named[each] for each in ("base", role) if each in named]
        parts = [part for part in parts if part.is_dir()]
        files = [file for part in parts for file in part.glob("[!.]*")]
        owned = (linker / MANIFEST).stat()
        file_mode, folder_mode = _common_mode([linker / MANIFEST, *files]), _common_mode(parts or [linker])
        return cls(file_mode, folder_mode | stat.S_IRWXU, owned.st_uid, owned.st_gid)

    def allows(self, file: Path) -> bool:
        """Whether `file` is open to no one more."""
        return not _common_mode([file]) & ~self.file_mode

    def apply(self, path: Path) -> None:
        """Give `path` these permissions, whatever the umask, and this owner and group if that is allowed."""
        mode = self.folder_mode if path.is_dir() else self.file_mode
        if os.name == "posix":
            for owner, group in ((-1, self.group), (self.owner, -1)):
                with suppress(OSError):
                    os.chown(path, owner, group)
            if path.stat().st_gid != self.group:
                mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # Another group gets what everyone does.
        set_mode(path, mode)


def limit_to(path: Path, like: Path) -> None:
    """Take from the group and from others what `like` does not allow them."""
    limit_mode(path, _common_mode([like]))


def limit_mode(path: Path, mode: int) -> None:
    set_mode(path, _common_mode([path]) & (mode | ~(stat.S_IRWXG | stat.S_IRWXO)))


def set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # Some file systems have no modes.
        path.chmod(mode)


def _common_mode(paths: Iterable[Path]) -> int:
    return reduce(and_, (stat.S_IMODE(path.stat().st_mode) for path in paths))
