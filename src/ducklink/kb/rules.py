"""The rules of the aliases table, as a linker folder keeps them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ducklink._core.hashing import hash_strings
from ducklink.errors import InputError
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part

ROLE = "rules"
KINDS = ALWAYS, NEVER, EXACT = "always", "never", "exact"
_FILE = "rules.json"


class Rule(NamedTuple):
    entity: str | None
    """Only `never` may have none: the words are then no mention at all."""
    alias: str
    kind: str

    def __str__(self) -> str:
        if self.entity is None:
            return f"{self.alias!r} is never a mention"
        if self.kind == EXACT:
            return f"{self.alias!r} is {self.entity} only in this letter case"
        return f"{self.alias!r} is {self.kind} {self.entity}"

    @property
    def digest(self) -> str:
        """A withdrawn rule is known only by this, since it may hold a name that was to be erased."""
        return f"{int(hash_strings([repr(tuple(self))])[0]):x}"


@dataclass(frozen=True)
class Rules:
    sourced: tuple[Rule, ...] = ()
    """Those that the sources of the last build gave."""
    added: tuple[Rule, ...] = ()
    withdrawn: frozenset[str] = frozenset()
    """The digests of removed rules, which a new build must not bring back."""

    @classmethod
    def load(cls, snapshot: Snapshot) -> "Rules":
        if ROLE not in snapshot.parts:
            return cls()
        saved = snapshot.parts[ROLE].json(_FILE)
        sourced, added = (tuple(map(Rule._make, saved[name])) for name in ("sourced", "added"))
        return cls(sourced, added, frozenset(saved["withdrawn"]))

    def to_part(self) -> Part:
        content = {"sourced": self.sourced, "added": self.added, "withdrawn": sorted(self.withdrawn)}
        return Part.in_memory().with_json(_FILE, content)

    def __iter__(self) -> Iterator[Rule]:
        return iter((*self.sourced, *self.added))

    @property
    def has_edits(self) -> bool:
        return bool(self.added or self.withdrawn)

    def adding(self, rules: Iterable[Rule]) -> "Rules":
        """A new rule takes the place of those that it contradicts."""
        held, given = set(self), list(dict.fromkeys(rules))
        new = [rule for rule in given if rule not in held]
        if clashes := contradictions(given, given, [*held, *given]):
            raise _contradiction(*clashes[0])
        beaten = {old for _, old in contradictions(new, held, [*held, *new])}
        kept = self._without(beaten)
        return Rules(kept.sourced, (*kept.added, *new), self.withdrawn - {rule.digest for rule in new})

    def removing(self, rules: Iterable[Rule]) -> "Rules":
        gone = set(rules) & set(self)
        kept = self._without(gone)
        return Rules(kept.sourced, kept.added, self.withdrawn | {rule.digest for rule in gone})

    def rebuilt(self, sourced: Iterable[Rule]) -> "Rules":
        """The edits, applied to the rules of new sources. An edit that the sources now hold is theirs."""
        fresh = Rules().adding(rule for rule in sourced if rule.digest not in self.withdrawn)
        return Rules(fresh.added, (), self.withdrawn).adding(self.added)

    def _without(self, gone: set[Rule]) -> "Rules":
        sourced, added = (tuple(r for r in rules if r not in gone) for rules in (self.sourced, self.added))
        return Rules(sourced, added, self.withdrawn)


def contradictions(
    rules: Iterable[Rule], others: Iterable[Rule], every: Iterable[Rule]
) -> list[tuple[Rule, Rule]]:
    """The pairs that cannot both hold. `every` shows which aliases are bound to their letter case."""
    cased = {(rule.entity, rule.alias) for rule in every if rule.kind == EXACT}
    by_words: dict[str, list[Rule]] = {}
    for other in others:
        by_words.setdefault(other.alias.casefold(), []).append(other)

    def clash(one: Rule, other: Rule) -> bool:
        if one.kind != ALWAYS or other.kind == EXACT:
            return False
        if other.kind == NEVER:
            return other.entity in (None, one.entity)
        apart = one.alias != other.alias and bool(cased & {one[:2], other[:2]})
        return one.entity != other.entity and not apart

    pairs = ((rule, other) for rule in rules for other in by_words.get(rule.alias.casefold(), ()))
    return [(rule, other) for rule, other in pairs if clash(rule, other) or clash(other, rule)]


def _contradiction(one: Rule, other: Rule) -> InputError:
    return InputError(f"Two rules contradict each other: {one}, and {other}. Keep one of them.")
