"""Checksums that are quick enough for every load. Kernels trust their arrays, so damage must be met first."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from ducklink.errors import LinkerFolderError

_WHOLE = 1 << 18
"""A file up to this size is read whole; of a larger one, `_SAMPLES` blocks from its start to its end."""
_SAMPLES, _BLOCK = 16, 1 << 12


def checksums(part: Path) -> dict[str, str]:
    return {file.name: _checksum(file) for file in sorted(part.iterdir()) if file.is_file()}


def verify(part: Path, expected: Mapping[str, str]) -> None:
    found = checksums(part)
    for name, checksum in expected.items():
        if found.get(name) != checksum:
            cause = "is damaged: it is not as it was written" if name in found else "is missing"
            raise LinkerFolderError(f"{part / name} {cause}. Copy the linker again, or rebuild it.")


def _checksum(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= _WHOLE:
            return f"{size}:{zlib.crc32(file.read()):08x}"
        state = 0
        for sample in range(_SAMPLES):
            file.seek((size - _BLOCK) * sample // (_SAMPLES - 1))
            state = zlib.crc32(file.read(_BLOCK), state)
    return f"{size}:{state:08x}"
