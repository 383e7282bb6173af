"""Bring a folder of an older format up to the current one in memory, so that a read-only folder links too.

The next command that writes to the folder publishes the upgraded parts. To change the format, raise
`storage.folder.FORMAT` and add a step to `_STEPS`. A step builds on `Snapshot.with_parts` and the `with_`
methods of `Part`, and imports what it needs inside itself, since every load imports this module:

    base = snapshot.parts["base"].without("old_index").with_arrays(new_index=...)
    return snapshot.with_parts(base=base, lexicon=Part(SHIPPED / "lexicon"))
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ducklink.storage.folder import FORMAT, Snapshot, open_snapshot


def open_upgraded(path: Path) -> Snapshot:
    """Open the linker folder `path`, whatever release wrote it, in the current format."""
    snapshot = open_snapshot(path)
    for old in range(snapshot.format, FORMAT):
        snapshot = replace(_STEPS[old](snapshot), format=old + 1)
    return snapshot


def _from_format_1(snapshot: Snapshot) -> Snapshot:
    from ducklink.lifecycle.format1.journal import add_journal
    from ducklink.lifecycle.format1.models import upgrade_models
    from ducklink.lifecycle.format1.names import upgrade_names

    return add_journal(upgrade_names(upgrade_models(snapshot)))


_STEPS: dict[int, Callable[[Snapshot], Snapshot]] = {1: _from_format_1}
"""By the format that each step reads."""
