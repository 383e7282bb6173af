"""A file's checksums: a sampled one that is quick enough for every load, and a full one for `verify`."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

_WHOLE = 1 << 18
"""Up to this size the sampled checksum covers the whole file. Above it, `_SAMPLES` evenly spaced blocks."""
_SAMPLES, _BLOCK = 16, 1 << 12
_READ_AT_ONCE = 1 << 20
_LATE = "late"


class Checksum(NamedTuple):
    """Written in the manifest as `size:sampled:full`, or as `size:sampled` in format 1. Both are CRC-32."""

    size: int
    sampled: str
    full: str | None = None
    late: bool = False
    """Whether `full` was taken when the folder was upgraded, and not when the file was written."""

    @classmethod
    def of(cls, path: Path) -> "Checksum":
        size, sampled = sampled_checksum(path)
        return cls(size, sampled, sampled if size <= _WHOLE else full_checksum(path))

    @classmethod
    def parse(cls, text: str) -> "Checksum":
        size, sampled, *rest = text.split(":")
        full = rest[0] if rest else sampled if int(size) <= _WHOLE else None
        return cls(int(size), sampled, full, rest[1:] == [_LATE])

    def __str__(self) -> str:
        return ":".join(filter(None, [str(self.size), self.sampled, self.full, _LATE * self.late]))

    def completed(self, path: Path) -> "Checksum":
        """With a full checksum. The file is read only if there is none yet."""
        return self if self.full else self._replace(full=full_checksum(path), late=True)

    def matches(self, path: Path, *, every_byte: bool = False) -> bool:
        if sampled_checksum(path) != (self.size, self.sampled):
            return False
        return not every_byte or self.full is None or self.full == full_checksum(path)


def sampled_checksum(path: Path) -> tuple[int, str]:
    """The file's size, and the CRC-32 of a sample of it."""
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= _WHOLE:
            return size, f"{zlib.crc32(file.read()):08x}"
        state = 0
        for sample in range(_SAMPLES):
            file.seek((size - _BLOCK) * sample // (_SAMPLES - 1))
            state = zlib.crc32(file.read(_BLOCK), state)
    return size, f"{state:08x}"


def full_checksum(path: Path) -> str:
    state = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_READ_AT_ONCE):
            state = zlib.crc32(block, state)
    return f"{state:08x}"
