"""A part: a folder of immutable arrays and other plain files, all mapped into memory when it is opened."""

import builtins
import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple, get_type_hints

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ducklink._core.stored import by_stored_name, stored_names
from ducklink.errors import LinkerFolderError
from ducklink.storage.checksums import Checksum

MANIFEST = "ducklink.json"
"""The file of a linker folder that names its parts."""
REMEDY = "Copy the linker again, or rebuild it."

Arrays = NDArray[Any] | tuple[Any, ...]
"""An array, or a named tuple of them whose names are declared with `stored_as`."""

_PARSING = Lock()
"""An array's header is parsed by `ast`, which in Python 3.11 can fail when two threads use it at once."""


def save_arrays(folder: Path, /, **arrays: Arrays) -> None:
    """Save each array as `NAME.npy`, and each field of a named tuple as `NAME.FIELD.npy`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in _by_file(arrays):
        StoredFile(None, array).write(folder / name)


def save_json(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_json_bytes(content))


class StoredFile(NamedTuple):
    """One file of a part, mapped from `path` or held in memory."""

    content: NDArray[np.uint8] | None
    """Its bytes. `None` for an array that is only in memory."""
    array: NDArray[Any] | None = None
    path: Path | None = None
    checksum: Checksum | None = None
    """Set if the file belongs to a linker folder."""

    def write(self, target: Path) -> None:
        target.unlink(missing_ok=True)  # It may be a hard link to another linker's file.
        # Not `np.save`, whose C stream can lose the error of a full disk.
        with target.open("wb") as file:
            if self.content is not None:
                file.write(self.content.data)
            elif self.array is not None:
                header = np.lib.format.header_data_from_array_1_0(self.array)
                np.lib.format.write_array_header_1_0(file, header)
                file.write(self.array.reshape(-1).view(np.uint8).data)

    def link(self, target: Path) -> bool:
        """Make a hard link if the file system allows, and return whether it did."""
        with suppress(OSError):
            if self.path is not None:
                target.hardlink_to(self.path)
                return True
        return False


class Part:
    """Every file is mapped at once, so a reader keeps its version after a writer has deleted it.

    The `with_` methods and `without` return a changed part that exists only in memory. `Draft.keep`
    writes it.
    """

    def __init__(self, path: Path, checksums: Mapping[str, Checksum] | None = None) -> None:
        """Open the files that have `checksums`, after a quick check of each; or else all but hidden ones."""
        self.path = path
        self.is_changed = False
        names = checksums or [file.name for file in path.iterdir() if file.is_file()]
        self.files: Mapping[str, StoredFile] = {
            name: _open(path / name, (checksums or {}).get(name)) for name in names if name[0] != "."
        }

    @staticmethod
    def in_memory(files: Mapping[str, StoredFile] | None = None, path: Path = Path()) -> "Part":
        """A part that is not on disk, by default an empty one. Errors name `path`."""
        part = Part.__new__(Part)
        part.path, part.is_changed, part.files = path, True, files or {}
        return part

    def __contains__(self, name: str) -> bool:
        return name in self.files or f"{name}.npy" in self.files

    def __getitem__(self, name: str) -> NDArray[Any]:
        array = self._file(f"{name}.npy").array
        assert array is not None
        return array

    def group(self, name: str, kind: type[Any]) -> Any:
        """A named tuple of arrays, as `save_arrays` stored it."""
        hints, fields = get_type_hints(kind), {}
        for field, stored in stored_names(kind).items():
            inner, hint = f"{name}.{stored}", hints[field]
            fields[field] = self.group(inner, hint) if hasattr(hint, "_fields") else self[inner]
        return kind(**fields)

    def buffer(self, file: str) -> NDArray[Any]:
        """The bytes of a file that is not an array, without a copy."""
        content = self._file(file).content
        assert content is not None
        return content

    def json(self, file: str) -> Any:
        try:
            return json.loads(self.bytes(file))
        except ValueError as error:
            raise LinkerFolderError(f"{self.path / file} is damaged ({error}). {REMEDY}") from error

    def with_arrays(self, **arrays: Arrays) -> "Part":
        """Add or replace arrays, given as for `save_arrays`."""
        return self._with({name: StoredFile(None, array) for name, array in _by_file(arrays)})

    def with_json(self, file: str, content: Any) -> "Part":
        return self.with_bytes(file, _json_bytes(content))

    def with_bytes(self, file: str, content: builtins.bytes) -> "Part":
        return self._with({file: StoredFile(np.frombuffer(content, np.uint8))})

    def with_files_of(self, other: "Part") -> "Part":
        """Add all files of `other`, in place of those with the same names."""
        return self._with(other.files)

    def without(self, *names: str) -> "Part":
        """Leave out files, arrays or whole groups: "names" stands for every `names.*`."""
        prefixes = tuple(f"{name}." for name in names)
        kept = {name: file for name, file in self.files.items() if not f"{name}.".startswith(prefixes)}
        return Part.in_memory(kept, self.path)

    def link_into(self, folder: Path) -> None:
        """Give `folder` the same files, as hard links where the file system allows."""
        for name, file in self.files.items():
            if not file.link(folder / name):
                file.write(folder / name)

    def copy_into(self, folder: Path) -> None:
        for name, file in self.files.items():
            file.write(folder / name)

    def _with(self, files: Mapping[str, StoredFile]) -> "Part":
        return Part.in_memory({**self.files, **files}, self.path)

    def _file(self, file: str) -> StoredFile:
        if file not in self.files:
            raise LinkerFolderError(f"{self.path / file} is missing. {REMEDY}")
        return self.files[file]

    def bytes(self, file: str) -> builtins.bytes:
        return self.buffer(file).tobytes()


class DeferredPart(Part):
    """A part that is made when it is first read, for upgrade work that linking does not need."""

    def __init__(self, make: Callable[[], Part]) -> None:
        self.path, self.is_changed, self._make = Path(), True, make

    @cached_property
    def files(self) -> Mapping[str, StoredFile]:  # type: ignore[override]
        return self._make().files


def _by_file(arrays: Mapping[str, Arrays]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each array with its file name, contiguous and read-only as a mapped one is."""
    for name, value in arrays.items():
        if isinstance(value, tuple):
            yield from _by_file({f"{name}.{field}": inner for field, inner in by_stored_name(value).items()})
        else:
            array = np.ascontiguousarray(value).view()
            array.flags.writeable = False
            yield f"{name}.npy", array


def _json_bytes(content: Any) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()


def _open(path: Path, checksum: Checksum | None) -> StoredFile:
    # Compiled loops trust their arrays, so damage must be found before one runs.
    if checksum is not None and not checksum.matches(path):
        raise LinkerFolderError(f"{path} is damaged: it is not as it was written. {REMEDY}")
    try:
        # Python's own mmap keeps a descriptor open for as long as the mapping lives. Arrow's does not.
        with path.open("rb") as file, pa.memory_map(str(path.absolute())) as mapped:
            content = np.frombuffer(mapped.read_buffer(), np.uint8)
            array = _array_in(file, content) if path.suffix == ".npy" else None
    except (ValueError, TokenError) as error:
        raise LinkerFolderError(f"{path} is damaged: it is not an array. {REMEDY}") from error
    return StoredFile(content, array, path, checksum)


def _array_in(file: BinaryIO, content: NDArray[np.uint8]) -> NDArray[Any]:
    np.lib.format.read_magic(file)
    with _PARSING:
        shape, by_column, kind = np.lib.format.read_array_header_1_0(file)
    values = np.frombuffer(content, kind, math.prod(shape), file.tell())
    return values.reshape(shape, order="F" if by_column else "C")
