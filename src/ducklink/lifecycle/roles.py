"""Names of parts and settings, for code that must start quickly and so cannot import their readers."""

from collections.abc import Mapping
from typing import Any

SET_ASIDE = "labels_set_aside"
"""The role of the part that holds the labels of entities which have left the KB."""
UNRECORDED_REMOVALS = "unrecorded_removals"
"""A setting: how many removed entities format 1 compacted away, which the journal therefore lacks."""


def is_trained(settings: Mapping[str, Any]) -> bool:
    """Whether `train` has written the linker with these settings, or one that it comes from."""
    return "preset" in settings
