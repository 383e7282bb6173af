"""What each predicate of one graph means: by `--columns`, by a known vocabulary, or as a subproperty."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ducklink.formats.headers import column_key
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.rdf_vocabulary import PREFIXES, Meaning, Role, meaning

_COLUMNS = {
    "id": Role.OWN_ID,
    "name": Role.NAME,
    "aliases": Role.ALIAS,
    "description": Role.DESCRIPTION,
    "popularity": Role.POPULARITY,
    "types": Role.TYPE,
    "other_ids": Role.OTHER_ID,
}
_INHERITED = frozenset(
    {
        Role.NAME,
        Role.ALIAS,
        Role.INEXACT_ALIAS,
        Role.DESCRIPTION,
        Role.OTHER_ID,
        Role.SAME_AS,
        Role.REPLACED_BY,
    }
)
# The user's predicates go before the known ones, and subproperties after them.
_MAPPED_RANK, _INHERITED_RANK = -1000, 50
# As Turtle, XML and JSON-LD declare one.
_PREFIX = re.compile(r"""(?:(?i:prefix)\s+|xmlns:|")([\w.-]*)"?\s*[:=]\s*[<"'](\w+:[^<>"'\s]*)""")


class Predicates:
    """The meanings of predicates. `heads` are the starts of the files, which declare their prefixes."""

    def __init__(self, options: SourceOptions, heads: Iterable[str], columns_found: set[str]) -> None:
        prefixes = PREFIXES | {prefix: iri for head in heads for prefix, iri in _PREFIX.findall(head)}
        self._mapped = [
            (ours, name, _expanded(name, prefixes))
            for ours in options.columns
            if ours in _COLUMNS or ours.startswith("edges.")
            for name in options.columns_for(ours)
        ]
        self._columns_found = columns_found
        self._subproperties: defaultdict[str, list[str]] = defaultdict(list)
        self._inherited: dict[str, Role] = {}
        self._used: set[str] = set()

    def meaning(self, predicate: str) -> Meaning:
        self._used.add(predicate)
        known = meaning(predicate)
        last_part = re.split("[/#:]", predicate)[-1]
        for rank, (ours, name, iri) in enumerate(self._mapped, _MAPPED_RANK):
            if iri in (predicate, known.relation, last_part):
                self._columns_found.add(column_key(name))
                if ours in _COLUMNS:
                    return Meaning(_COLUMNS[ours], rank, known.relation)
                return Meaning(Role.EDGE, 0, ours.removeprefix("edges."))
        if role := self._inherited.get(predicate):
            return Meaning(role, _INHERITED_RANK, known.relation)
        return known

    def add_subproperty(self, child: str, parent: str) -> None:
        self._subproperties[parent].append(child)

    def inherit(self) -> bool:
        """Give subproperties their parents' roles, and tell whether one of them has been used."""
        used = set(self._used)
        roles = {parent: self.meaning(parent).role for parent in self._subproperties}
        pending = [(parent, role) for parent, role in roles.items() if role in _INHERITED]
        while pending:
            parent, role = pending.pop()
            for child in self._subproperties[parent]:
                if child not in self._inherited and meaning(child).role is Role.EDGE:
                    self._inherited[child] = role
                    pending.append((child, role))
        return not used.isdisjoint(self._inherited)


def _expanded(name: str, prefixes: dict[str, str]) -> str:
    prefix, colon, rest = name.strip("<>").partition(":")
    return prefixes[prefix] + rest if colon and prefix in prefixes else name.strip("<>")
