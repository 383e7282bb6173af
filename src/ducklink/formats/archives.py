"""The limit on zip archives, which workbooks and Word files are too."""

import zipfile

from ducklink.errors import InputError
from ducklink.formats.files import StrPath

# Real data shrinks to a fiftieth at best, and a run of one byte to a thousandth.
_MAX_RATIO = 200
_HARMLESS_BYTES = 32 << 20


def refuse_zip_bomb(archive: zipfile.ZipFile, path: StrPath | None = None) -> None:
    """The declared sizes can be trusted, since `zipfile` hands over no more than they say."""
    members = archive.infolist()
    size, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
    if size > max(_HARMLESS_BYTES, _MAX_RATIO * packed):
        raise InputError(
            f"This would unpack to {size >> 20:,} MB, over the limit of {_MAX_RATIO} times its size. "
            "If it is genuine, save its content as plain text files.",
            path=path,
        )
