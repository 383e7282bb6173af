"""Find the header of a table, and name its columns."""

import re
from collections.abc import Collection, Sequence

from ducklink.errors import InputError

SEARCH_ROWS = 200
"""The header is looked for among this many rows."""


def column_key(name: str) -> str:
    """What two spellings of one header share: `Other IDs` and `other_ids`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lstrip("\ufeff#").strip().casefold())


def count_known(cells: Sequence[str], keys: Collection[str]) -> int:
    """How many of the column `keys` these cells name."""
    return len({key for key in map(column_key, cells) if key in keys})


def find_header(rows: Sequence[Sequence[str]], keys: Collection[str]) -> int:
    """The index of the header, or of the first row of a table that has none.

    It is the row with the most known names if all above it is a title, and otherwise the first row that is
    no title. So a cell of data that happens to read `text` or `name` never makes rows vanish.

    Args:
        rows: The first rows of the table.
        keys: The `column_key` of each column that the caller can use.
    """
    known = [count_known(row, keys) for row in rows]
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    first_filled = next((at for at, cells in enumerate(filled) if cells), 0)
    if not any(known):
        return next((at for at, cells in enumerate(filled) if not _is_title(cells, 2)), first_filled)
    best = known.index(max(known))
    if len(filled[best]) == 1 and best > 1 and filled[best - 1] and not _is_comment(filled[best - 1]):
        return first_filled  # In a single column every row looks like a title.
    return next((at for at in range(best) if not _is_title(filled[at], len(filled[best]))), best)


def _is_title(cells: Sequence[str], header_width: int) -> bool:
    """Whether these filled cells are a heading, a comment or a remark, and so could not be a row."""
    if len(cells) <= max(1, header_width // 2) or _is_comment(cells):
        return True
    return cells[0].rstrip().endswith(":")  # such as "Exported:", "1 March"


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].lstrip().startswith("#") and cells[0].strip() != "#"


def column_names(cells: Sequence[str], keys: Collection[str], label: str, line: int) -> list[str]:
    """Distinct names for the cells of a header. A column without one goes by its position, from 1."""
    names: dict[str, None] = {}
    used_keys: set[str] = set()
    for position, cell in enumerate(cells, 1):
        name = (cell.strip().removeprefix("# ") if position == 1 else cell.strip()) or str(position)
        if (key := column_key(name)) in keys:
            if key in used_keys:
                message = f"Two columns are named {name!r}. Rename or remove one."
                raise InputError(message, path=label, line=line)
            used_keys.add(key)
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)
