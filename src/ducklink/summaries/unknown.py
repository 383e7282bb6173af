"""The names that the KB lacks, grouped by what they seem to name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from anyascii import anyascii

from ducklink.batch.spelt_names import bearers_of
from ducklink.kb.store import Store
from ducklink.records import Link
from ducklink.text.name_keys import spelling_keys
from ducklink.text.word_forms import LEGAL

COLUMNS = ("id", "name", "aliases", "mentions", "documents", "example")

_EXAMPLE_CHARACTERS = 60
_REMEMBERED_NAMES = 100_000
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class _Group:
    example: str
    forms: Counter[str] = field(default_factory=Counter)
    """The ways in which its full name is written."""
    abbreviations: Counter[str] = field(default_factory=Counter)
    mentions: int = 0
    documents: int = 0


class UnknownNames:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._key = lru_cache(_REMEMBERED_NAMES)(partial(_key_of, store))
        self._groups: dict[int, _Group] = {}

    def add(self, text: str, links: Sequence[Link]) -> None:
        """Count one document's NIL links. "Quimby" and "ZQ" go with its "Zora Quimby"."""
        names = [" ".join(link.text.replace("|", " ").split()) for link in links]
        fuller, seen = self._fuller_names(names), set()
        # Full names first, so that the example shows one.
        for name, link in sorted(zip(names, links, strict=True), key=lambda pair: pair[0] in fuller):
            key = fuller.get(name) or self._key(name)
            if key not in self._groups:
                self._groups[key] = _Group(_example(text, link))
            group = self._groups[key]
            if name not in fuller:
                group.forms[name] += 1
            elif name.isupper():
                group.abbreviations[name] += 1
            group.mentions, group.documents = group.mentions + 1, group.documents + (key not in seen)
            seen.add(key)

    def rows(self, least: int) -> Iterator[tuple[object, ...]]:
        """For `COLUMNS`: the groups with at least `least` mentions, those in most documents first."""
        frequent = [group for group in self._groups.values() if group.mentions >= least]
        taken: set[str] = set()
        for group in sorted(frequent, key=lambda group: (-group.documents, -group.mentions)):
            forms = sorted(group.forms, key=lambda form: (form.isupper(), -group.forms[form]))
            spellings: dict[str, str] = {}
            for form in (*forms, *group.abbreviations):
                spellings.setdefault(form.casefold(), form)
            name, *aliases = spellings.values()
            # Perhaps a namesake is meant, but adding it would more often give the KB an entity twice.
            if not bearers_of(self._store, [name])[0]:
                id = self._new_id(name, taken)
                yield id, name, "|".join(aliases), group.mentions, group.documents, group.example

    def _fuller_names(self, names: Sequence[str]) -> dict[str, int]:
        """For a name of one word, the key of the only longer one that it begins, ends or abbreviates."""
        keys: dict[str, set[int]] = defaultdict(set)
        for name in set(names):
            if len(words := name.split()) > 1:
                initials = "".join(word[0] for word in words if word[0].isupper())
                for short in (words[0], words[-1], initials):
                    keys[short].add(self._key(name))
        return {
            name: min(keys[name])
            for name in set(names)
            if len(keys.get(name, ())) == 1 and keys[name] != {self._key(name)}
        }

    def _new_id(self, name: str, taken: set[str]) -> str:
        """One that no entity has, for `add` would update that entity."""
        id = stem = "new:" + "-".join(_WORD.findall(anyascii(name).lower()))
        number = 1
        while id in taken or self._store.find([id])[0] >= 0:
            id = f"{stem}-{(number := number + 1)}"
        taken.add(id)
        return id


def _key_of(store: Store, name: str) -> int:
    """Equal for names that differ only in case, accents, spacing, punctuation or a legal form."""
    phrases = store.read([name])[1]
    classes, offsets = phrases.per_token("classes"), phrases.offsets.copy()
    while offsets[1] > 1 and classes[offsets[1] - 1] & LEGAL:
        offsets[1] -= 1
    offsets.flags.writeable = phrases.offsets.flags.writeable  # The kernel is compiled for one of the two.
    return int(spelling_keys(phrases._replace(offsets=offsets))[0])


def _example(text: str, link: Link) -> str:
    start, end = max(link.start - _EXAMPLE_CHARACTERS, 0), link.end + _EXAMPLE_CHARACTERS
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
