"""A part: a folder of immutable arrays and other plain files, all mapped into memory when it is opened."""

import json
from pathlib import Path
from threading import Lock
from typing import Any, get_type_hints

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from ducklink.errors import LinkerFolderError

MANIFEST = "ducklink.json"
"""The file of a linker folder that names its parts."""

_PARSING = Lock()
"""An array's header is parsed by `ast`, which in Python 3.11 can fail when two threads use it at once."""


def save_arrays(folder: Path, /, **arrays: NDArray[Any] | tuple[Any, ...]) -> None:
    """Save arrays, and named tuples of them field by field."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in arrays.items():
        if isinstance(value, tuple):
            fields = value._asdict()  # type: ignore[attr-defined]
            save_arrays(folder, **{f"{name}.{field}": array for field, array in fields.items()})
        else:
            np.save(folder / f"{name}.npy", np.ascontiguousarray(value), allow_pickle=False)


def save_json(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


class Part:
    """Mapping every file at once lets a reader keep its version after a writer has deleted it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = {file.name: _map(file) for file in path.iterdir() if file.is_file()}

    def __contains__(self, name: str) -> bool:
        return name in self._files or f"{name}.npy" in self._files

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._file(f"{name}.npy")

    def group(self, name: str, kind: type[Any]) -> Any:
        """A named tuple of arrays, as `save_arrays` stored it."""
        fields = get_type_hints(kind).items()
        return kind(
            *(
                self.group(f"{name}.{field}", hint) if hasattr(hint, "_fields") else self[f"{name}.{field}"]
                for field, hint in fields
            )
        )

    def buffer(self, file: str) -> NDArray[Any]:
        """A file's bytes, without a copy."""
        return self._file(file)

    def json(self, file: str) -> Any:
        try:
            return json.loads(self.bytes(file))
        except ValueError as error:
            raise _damaged(self.path / file, error) from error

    def link_into(self, folder: Path) -> None:
        """Give `folder` the same files, as hard links where the file system allows."""
        try:
            for name in self._files:
                (folder / name).hardlink_to(self.path / name)
        except OSError:
            self.copy_into(folder)

    def copy_into(self, folder: Path) -> None:
        for name, content in self._files.items():
            (folder / name).unlink(missing_ok=True)
            if name.endswith(".npy"):
                np.save(folder / name, content, allow_pickle=False)
            else:
                content.tofile(folder / name)

    def _file(self, file: str) -> NDArray[Any]:
        if file not in self._files:
            raise _damaged(self.path / file, "it is missing")
        return self._files[file]

    def bytes(self, file: str) -> bytes:
        return self._file(file).tobytes()


def _map(file: Path) -> NDArray[Any]:
    """A read-only view of a file: the array in a .npy file, or else its bytes."""
    # Python's own mmap keeps a descriptor open for as long as the mapping lives. Arrow's does not.
    with pa.memory_map(str(file.absolute())) as opened:
        if file.suffix != ".npy":
            return np.frombuffer(opened.read_buffer(), np.uint8)
        try:
            with _PARSING:
                npy.read_magic(opened)
                shape, fortran_order, dtype = npy.read_array_header_1_0(opened)
            return np.frombuffer(opened.read_buffer(), dtype).reshape(
                shape, order="F" if fortran_order else "C"
            )
        except ValueError as error:
            raise _damaged(file, error) from error


def _damaged(file: Path, cause: object) -> LinkerFolderError:
    return LinkerFolderError(f"{file} is damaged ({cause}). Copy the linker again, or rebuild it.")
