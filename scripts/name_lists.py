"""Lists of names with records to match against them, derived from the worlds' KBs. Labels are made by rule.

Many users bring a bare list of companies, people or terms, and a column that spells them carelessly. No
corpus shows that, so this holds out the KBs' own aliases, and respells their names as such columns do.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ducklink import Document, Entity, Mention
from ducklink.kb.store import Store
from ducklink.text.lexicon import NICKNAMES_FILE

Record = dict[str, Any]
Respelling = Callable[[str, np.random.Generator], str]

COMPANY = re.compile(
    r"\b(?:is|was) an? [^.]{0,60}\b(?:company|corporation|manufacturer|airline|retailer|bank)\b"
)
PERSON = re.compile(r"\bborn\b[^.]{0,60}\b(?:is|was) an? ")
INSTITUTION = re.compile(
    r"\b(?:is|was) an? [^.]{0,60}\b(?:company|university|college|school|agency|organi[sz]ation)\b"
)
SETTING = re.compile(r"\bis (?:an?|the) [^.]{0,30}\b(?:city|town|country|state|study|branch|field)\b")
_LEGAL = re.compile(
    r",? (?:Inc|Corp|Corporation|Company|Co|Ltd|Limited|plc|LLC|AG|SA|GmbH|Group|Holdings)\.?$"
)
_LEGAL_FORMS = (
    "Inc",
    "Inc.",
    "Corp",
    "Corporation",
    "Co",
    "Ltd",
    "Limited",
    "LLC",
    "plc",
    "GmbH",
    "& Co",
    "AG",
)
_BRANCHES = (
    "Group",
    "Holdings",
    "International",
    "Europe",
    "UK",
    "Services",
    "Online",
    "Retail",
    "Global",
    "Sales",
)


class NameList(NamedTuple):
    entities: list[Record]
    documents: list[Document]


def sample(items: Sequence[Any], count: int, rng: np.random.Generator) -> list[Any]:
    return [items[place] for place in rng.permutation(len(items))[:count]]


def entities_like(
    store: Store, pattern: re.Pattern[str] | None, count: int, rng: np.random.Generator
) -> list[Entity]:
    """Entities whose description matches, the better known ones more likely."""
    known = store.take("statistics", np.arange(store.rows)).sum(axis=1)
    rows = np.argsort(-known / 4 - rng.gumbel(size=store.rows))[: 60 * count]
    texts = store.values("description", rows)
    fitting = [
        row for row, text in zip(rows, texts, strict=True) if not pattern or pattern.search(text or "")
    ]
    return [store.entity(row) for row in fitting[:count]]


def name_list(
    entities: Sequence[Entity],
    size: int,
    respell: Respelling | None,
    rng: np.random.Generator,
    *,
    described: bool,
    with_nil: bool = True,
) -> NameList:
    """The first `size` entities make the list. Those after them that share a word with it are its NILs."""
    listed = entities[:size]
    records = [
        {"id": e.id, "name": e.name, "description": e.description if described else None} for e in listed
    ]
    near, strangers = near_strangers(listed, entities[size:]), [bare(e.name) for e in entities[size:]]
    rows: list[tuple[str, tuple[str, ...]]] = []
    for entity in sample(listed, 500, rng):
        aliases = [alias for alias in entity.aliases if _shares_a_word(alias, entity.name)]
        rows += [(alias, (entity.id,)) for alias in sample(aliases, 1, rng)]
        rows += [(respell(bare(entity.name), rng), (entity.id,))] if respell else []
    absent = sample(near, len(rows) // 4, rng) + sample(strangers, len(rows) // 12, rng)
    absent = absent if with_nil else []
    rows += [(respell(name, rng) if respell and rng.random() < 0.5 else name, ()) for name in absent]
    return NameList(records, [Document(text, [Mention(0, len(text), gold)]) for text, gold in rows if text])


def near_strangers(listed: Sequence[Entity], others: Sequence[Entity]) -> list[str]:
    """The names of `others` that share a word with a listed name, without being one."""
    names = {bare(entity.name).lower() for entity in listed}
    words = {word for name in names for word in name.split() if len(word) > 3}
    return [
        bare(e.name)
        for e in others
        if bare(e.name).lower() not in names and words & set(e.name.lower().split())
    ]


def bare(name: str) -> str:
    return name.partition(" (")[0]


def _shares_a_word(alias: str, name: str) -> bool:
    """Or its beginning. Other aliases cannot be told from strangers by their spelling."""
    ours, theirs = ({word[:4] for word in re.findall(r"\w+", text.lower())} for text in (alias, name))
    return bool(ours & theirs) and alias.lower() != name.lower()


def misspelt(name: str, rng: np.random.Generator) -> str:
    """One letter of a long word is dropped, doubled, replaced or swapped with the next."""
    places = [
        at for word in re.finditer(r"[^\W\d]{5,}", name) for at in range(word.start() + 1, word.end() - 1)
    ]
    if not places:
        return name
    at = places[rng.integers(len(places))]
    letter, following = name[at], name[at + 1]
    slips = (following, 2 * letter + following, rng.choice([*"aeiouhsc"]) + following, following + letter)
    return name[:at] + slips[rng.integers(len(slips))] + name[at + 2 :]


def as_in_a_ledger(name: str, rng: np.random.Generator) -> str:
    """A company as invoices and bank statements write it."""
    name = _LEGAL.sub("", name) if rng.random() < 0.8 else name
    words, draw = name.split(), rng.random()
    if draw < 0.2:
        name = misspelt(name, rng)
    elif draw < 0.3 and len(words) > 1:
        name = " ".join(words[:-1]).removesuffix(" &").removesuffix(" of").removesuffix(" and")
    elif draw < 0.5:
        name = f"{name} {rng.choice(_BRANCHES)}"
    elif draw < 0.55 and len(words) > 1:
        name = " ".join([*words[:-1], rng.choice(_BRANCHES)])
    elif draw < 0.65:
        name = f"{name} {rng.choice(['#', 'No. ', 'Branch ', ''])}{rng.integers(10, 99_999)}"
    elif draw < 0.72:
        name = name.replace(" ", "", 1) if len(words) > 1 else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    elif draw < 0.8 and len(words) > 1:
        name = " ".join([*words[:-1], words[-1][0] + re.sub("[aeiou]", "", words[-1][1:])[:3]])
    name = f"{name} {rng.choice(_LEGAL_FORMS)}" if rng.random() < 0.45 else name
    return name.upper() if rng.random() < 0.25 else name


def as_in_a_register(store: Store) -> Respelling:
    """A person with initials, a nickname, a middle name more or less, or the surname first."""
    nicknames = defaultdict(list)
    for pair in store.lexicon.part.json(NICKNAMES_FILE):
        nicknames[pair.split()[0].title()].append(pair.split()[1].title())

    def respell(name: str, rng: np.random.Generator) -> str:
        given, *others = name.split()
        if not others:
            return name
        forms = [
            f"{given} {others[-1]}"
            if len(others) > 1
            else f"{given} {rng.choice([*'ABCDEFHJLMRW'])}. {others[0]}",
            f"{others[-1]}, {given}",
            f"{given[0]}. {others[-1]}",
            misspelt(name, rng),
            *2 * [f"{short} {others[-1]}" for short in sample(nicknames[given], 1, rng)],
        ]
        return forms[rng.integers(len(forms))]

    return respell


def inside_a_record(fields: Sequence[str]) -> Respelling:
    """A name among a few of `fields`, as in an address or a citation."""

    def respell(name: str, rng: np.random.Generator) -> str:
        parts = sample(fields, rng.integers(1, 5), rng) + [str(rng.integers(100, 99_999))] * rng.integers(2)
        parts.insert(
            rng.integers(min(len(parts), 2) + 1), misspelt(name, rng) if rng.random() < 0.1 else name
        )
        return (", " if rng.random() < 0.8 else " ").join(parts)

    return respell


def name_lists(stores: dict[str, Store], rng: np.random.Generator) -> Iterator[tuple[str, NameList]]:
    """Each with the world that it comes from."""
    wiki = stores["wiki"]
    for size, described in ((400, True), (900, False)):
        yield (
            "wiki",
            name_list(
                entities_like(wiki, COMPANY, 4000, rng), size, as_in_a_ledger, rng, described=described
            ),
        )
    for size, described in ((300, True), (4000, False)):
        people = entities_like(wiki, PERSON, 9000, rng)
        yield "wiki", name_list(people, size, as_in_a_register(wiki), rng, described=described)
    fields = [bare(entity.name) for entity in entities_like(wiki, SETTING, 3000, rng)]
    bodies = entities_like(wiki, INSTITUTION, 6000, rng)
    yield "wiki", name_list(bodies, 3000, inside_a_record(fields), rng, described=True)
    for world, size in (("organisations", 3000), ("diseases", 5000), ("jobs", 2000)):
        yield (
            world,
            name_list(
                entities_like(stores[world], None, 9000, rng),
                size,
                None,
                rng,
                described=False,
                with_nil=world == "organisations",
            ),
        )
