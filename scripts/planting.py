"""Labelled text made by rule: a KB's names, written as people write them, planted in other sentences.

The corpora hold few typos, nicknames, broken words or lists, and only their own KBs' names.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import wordfreq

from ducklink import Document, Entity, Mention
from ducklink.kb.store import Store
from scripts.name_lists import bare, misspelt, sample
from scripts.rewriting import sentences

Piece = tuple[str, str | None]
"""Some text, and the entity that it mentions, if any."""
Name = tuple[str, str]
"""As a sentence would have it, with its entity."""
Form = Callable[[str, np.random.Generator], str]

_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4", "V": "5", "VI": "6", "VII": "7", "VIII": "8", "IX": "9"}
_NUMERALS = _ROMAN | {digit: numeral for numeral, digit in _ROMAN.items()}
_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ"}
_SHORT = {"Saint": "St", "St.": "Saint", "Mount": "Mt.", "Fort": "Ft.", "&": "and", "and": "&"}
_LEGAL = re.compile(r",? (?:Inc|Corp|Corporation|Company|Co|Ltd|Limited|plc|LLC|AG|GmbH)\.?$")
_TITLES = ("Mr", "Mrs.", "Ms", "Dr", "Dr.", "Professor")
_FOOTNOTES = ("3", "12", "4,5", "²")
_NO_MENTIONS = ("jack-of-all-{}", "one-{}-at-a-time", "{}-by-the-day", "out-of-{}", "notes.{}", "{}_list")
_DISTINCTIVE = 3.0
"""A word of a lower Zipf frequency can stand for its whole name."""


class Slot(NamedTuple):
    """A sentence, and the place of one of its mentions."""

    sentence: Document
    mention: Mention


def slots_of(documents: Sequence[Document]) -> list[Slot]:
    fitting = (s for s in sentences(documents) if 25 < len(s.text) < 220 and not s.text.isupper())
    return [Slot(sentence, mention) for sentence in fitting for mention in sentence.mentions or ()]


def planted(slot: Slot, pieces: Sequence[Piece]) -> Document:
    """The sentence with `pieces` in place of the slot's mention. Its other mentions stay."""
    (sentence, old), text = slot, slot.sentence.text[: slot.mention.start]
    mentions = [mention for mention in sentence.mentions if mention.end <= old.start]
    for words, entity in pieces:
        if (title := words.partition(" ")[0]) in _TITLES and title != words:
            text, words = f"{text}{title} ", words.removeprefix(f"{title} ")
        words = words[:1].upper() + words[1:] if not text and words[1:].islower() else words
        if entity or words[:1].isupper():
            mentions.append(Mention(len(text), len(text) + len(words), (entity,) if entity else ()))
        text += words
    shift = len(text) - old.end
    later = (m for m in sentence.mentions if m.start >= old.end)
    mentions += [Mention(m.start + shift, m.end + shift, m.gold) for m in later]
    return Document(text + sentence.text[old.end :], mentions)


def with_a_short_form(name: Name, defining: Slot, using: Slot) -> Document:
    """Two sentences: one that defines the name's initials, and one that uses them."""
    short = ("".join(word[0] for word in name[0].split()).upper(), name[1])
    first, second = planted(defining, [name, (" (", None), short, (")", None)]), planted(using, [short])
    shift = len(first.text) + 1
    later = [Mention(m.start + shift, m.end + shift, m.gold) for m in second.mentions]
    return Document(f"{first.text} {second.text}", [*first.mentions, *later])


def in_running_text(name: str) -> str:
    """A concept as a sentence has it: "Anemia, Hemolytic" is "hemolytic anemia"."""
    words = " ".join(reversed(bare(name).split(", "))).split()
    return " ".join(
        word.lower() if word.istitle() and len(word) > 1 and "'" not in word else word for word in words
    )


def plural(name: str, _: np.random.Generator) -> str:
    return name.removesuffix("s") if re.search("[^siu']s$", name) else re.sub(r"(?<=[a-rt-x])$", "s", name)


def broken(name: str, rng: np.random.Generator) -> str:
    """Hyphenated at the end of a line."""
    places = [
        at for word in re.finditer(r"[^\W\d]{6,}", name) for at in range(word.start() + 2, word.end() - 2)
    ]
    at = places[rng.integers(len(places))] if places else 0
    return f"{name[:at]}-\n{name[at:]}" if at else name


def reordered(name: str, rng: np.random.Generator) -> str:
    if found := re.fullmatch(r"(.+) of (?:the )?(\w+(?: \w+)?)", name):
        return f"{found[2]} {found[1]}"
    modifiers, _, head = name.rpartition(" ")
    return f"{head} of {'the ' * rng.integers(2)}{modifiers}" if modifiers and head.islower() else name


def other_symbols(name: str, _: np.random.Generator) -> str:
    swaps = _NUMERALS | _GREEK | _SHORT
    return re.sub(r"(?<!\w)(?:St\.|&|\w+)(?!\w)", lambda word: swaps.get(word[0], word[0]), name)


def possessive(name: str, _: np.random.Generator) -> str:
    """An eponym with or without its 's."""
    if re.fullmatch(r".*\w{4}'s \w+", name):
        return name.replace("'s", "")
    return re.sub(
        r"^([A-Za-z]{5,})(?= (?:disease|syndrome|test|law)$)", lambda word: f"{word[0].title()}'s", name
    )


def eponym_alone(name: str, rng: np.random.Generator) -> str:
    found = re.fullmatch(r"(\w{4,}'s) \w+", name) or re.fullmatch(r"(\w{4,}'s) \w+", possessive(name, rng))
    return found[1] if found else name


def a_word_short(name: str, _: np.random.Generator) -> str:
    """Without its last word, where what is left has a rare one."""
    *others, last = name.split()
    rarest = min((wordfreq.zipf_frequency(word, "en") for word in others), default=9)
    return (
        " ".join(others)
        if len(others) > 1
        and others[-1] not in ("of", "and", "the", "&")
        and rarest < 4.2
        and not _is_common(others)
        and name[0].islower() + (rarest < 3.3)
        and last.isalpha()
        else name
    )


def with_an_initial(name: str, _: np.random.Generator) -> str:
    given, *others = name.split()
    return (
        f"{given[0].upper()}. {others[0]}"
        if len(others) == 1 and wordfreq.zipf_frequency(others[0], "en") < 4.2
        else name
    )


def distinctive_word(name: str, rng: np.random.Generator) -> str:
    words = name.split()
    rare = [
        word
        for word in (words[0], words[-1])
        if word.isalpha() and wordfreq.zipf_frequency(word, "en") < _DISTINCTIVE
    ]
    return rare[rng.integers(len(rare))] if rare else name


def with_a_title(name: str, rng: np.random.Generator) -> str:
    """The title is no part of the mention: see `planted`."""
    return (
        f"{rng.choice(_TITLES)} {name.split()[-1]}"
        if wordfreq.zipf_frequency(name.split()[-1], "en") < 3.8
        else name
    )


def common_piece(name: str, rng: np.random.Generator) -> str:
    """Some of its words, if they are so common that they say nothing: "Las Vegas" of "Las Vegas Sands"."""
    words = _LEGAL.sub("", name).split()
    piece = words[: rng.integers(1, len(words) + 1)] if rng.random() < 0.7 else words[-1:]
    return " ".join(piece) if _is_common(piece) and len(piece) < len(words) else name


def is_numbered(entity: Entity) -> bool:
    """Such as "Apollo 11" or "Henry V". News marks few of these, and has many other numbers after names."""
    *others, last = bare(entity.name).split() or [""]
    return bool(others) and (last in _ROMAN or (last.isdigit() and len(last) < 4))


def well_known(entities: Sequence[Entity]) -> list[str]:
    names = (bare(entity.name).partition(",")[0] for entity in entities)
    return [name for name in names if len(name.split()) < 3 and _is_common(name.split())]


def named_after(entity: Entity, place: str) -> Entity:
    """Such as "Kansas City Steel", which a mention of the place alone does not mean."""
    return replace(entity, name=f"{place} {_LEGAL.sub('', bare(entity.name)).split()[-1]}", aliases=())


def everyday_nouns(entities: Sequence[Entity]) -> list[str]:
    words = (entity.name for entity in entities if entity.name.isalpha() and entity.name.islower())
    return [word for word in words if wordfreq.zipf_frequency(word, "en") > 2.8]


def named_as(entity: Entity, noun: str) -> Entity:
    return replace(entity, name=noun.title(), aliases=())


def _is_common(words: Sequence[str]) -> bool:
    return all(wordfreq.zipf_frequency(word, "en") > 3.6 for word in words) and words[-1][:1].isupper()


def as_a_word(name: str, rng: np.random.Generator) -> str:
    """A word of the name that is also one of the language, in lower case or opening a sentence."""
    word = name.split()[0]
    is_word = word.isalpha() and not word.islower() and wordfreq.zipf_frequency(word, "en") > 2.3
    return (word.title() if word.isupper() and rng.random() < 0.3 else word.lower()) if is_word else name


def after_a_noun(name: str, rng: np.random.Generator) -> str:
    """A letter that labels something, as in "plan B"."""
    return f"{rng.choice(wordfreq.top_n_list('en', 6000)[600:])} {name}" if len(name) == 1 else name


def with_another_initial(name: str, rng: np.random.Generator) -> str:
    given, *others = name.split()
    return f"{rng.choice([*'ABCDEFGHJKLMNPRSTW'.replace(given[0], '')])}. {others[-1]}" if others else name


def as_a_surname(given_names: Sequence[str]) -> Form:
    """Somebody else, whose surname is the name's last word."""

    def stranger(name: str, rng: np.random.Generator) -> str:
        given, last = given_names[rng.integers(len(given_names))], _LEGAL.sub("", name).split()[-1]
        return f"{given} {last}" if last.istitle() and given[0] != name[0] else name

    return stranger


def in_a_compound(name: str, rng: np.random.Generator) -> str:
    return rng.choice(_NO_MENTIONS).format(name.lower()) if name.isalpha() else name


def other_legal_form(name: str, rng: np.random.Generator) -> str:
    return _LEGAL.sub("", name) + rng.choice(["", "", "", " Inc", " Ltd", " Co", " Limited", " Corporation"])


CONCEPT_FORMS: tuple[Form, ...] = (
    plural,
    misspelt,
    broken,
    reordered,
    other_symbols,
    possessive,
    eponym_alone,
    a_word_short,
)
PROPER_FORMS: tuple[Form, ...] = (misspelt, broken, other_symbols, other_symbols, possessive)
COMPANY_FORMS: tuple[Form, ...] = (*PROPER_FORMS, *3 * [other_legal_form], distinctive_word, a_word_short)
PERSON_FORMS: tuple[Form, ...] = (
    misspelt,
    broken,
    with_a_title,
    with_a_title,
    with_an_initial,
    distinctive_word,
)


class Planter(NamedTuple):
    names: list[Name]
    forms: Sequence[Form]
    """Other ways to write a name."""
    decoys: Sequence[Form] = (in_a_compound,)
    """Ways to turn a name into something that is no mention of it."""
    decoy_share: float = 0.15
    strangers: Sequence[str] = ()
    """Similar names that the KB lacks."""
    chat: bool = False
    """Whether people also write one rare word of a name, in a message without capitals."""
    noun_slots: Sequence[Slot] = ()
    """Where to plant a name's word as the common noun that it also is."""

    @classmethod
    def of(cls, entities: Sequence[Entity], forms: Sequence[Form], *, concepts: bool) -> "Planter":
        names = [(name, e.id) for e in entities for name in (e.name, *(e.aliases[:8] if concepts else ()))]
        written = dict.fromkeys((in_running_text(name) if concepts else bare(name), id) for name, id in names)
        return cls([(name, id) for name, id in written if 0 < len(name.split()) < 7], forms)

    def documents(self, slots: Sequence[Slot], count: int, rng: np.random.Generator) -> Iterator[Document]:
        # People write the short and familiar names far more often.
        frequencies = np.array([min(wordfreq.zipf_frequency(name, "en"), 4.2) for name, _ in self.names])
        weights = 10 ** (0.5 * frequencies) / np.array([len(name.split()) for name, _ in self.names]) ** 3
        # So too the general terms that other names are made from, such as "anemia".
        heads = Counter(" ".join(name.split()[-size:]) for name, _ in self.names for size in (1, 2))
        general = np.array([min(heads[name], 60) for name, _ in self.names]) * (frequencies < 4.2) * weights
        weights = (
            0.5 * weights / weights.sum() + 0.25 * general / max(general.sum(), 1e-9) + 0.25 / len(weights)
        )
        weights /= weights.sum()
        drawn = iter(self.names[place] for place in rng.choice(len(weights), 80 * count, p=weights))
        for slot in sample(slots, count, rng):
            draw = rng.random()
            if draw < 0.08 and self.chat:
                document = planted(slot, [_changed(distinctive_word, drawn, rng) or next(drawn)])
                yield replace(document, text=document.text.lower()) if document.text.isascii() else document
            elif 0.13 < draw < 0.28 and self.noun_slots and (word := _changed(as_a_word, drawn, rng)):
                text = planted(self.noun_slots[rng.integers(len(self.noun_slots))], [(word[0], None)]).text
                if not text.lower().startswith(word[0].lower()):
                    yield Document(text.lower() if draw < 0.18 else text, [])
            elif 0.08 < draw < 0.13 and (name := next(drawn))[0].count(" ") in (1, 2, 3):
                yield with_a_short_form(name, slot, slots[rng.integers(len(slots))])
            elif draw > 1 - self.decoy_share and (
                decoy := _changed(self.decoys[rng.integers(len(self.decoys))], drawn, rng)
            ):
                document = planted(slot, [(decoy[0], None)])
                yield (
                    replace(document, text=document.text.upper())
                    if draw > 0.97 and document.text.isascii()
                    else document
                )
            else:
                yield planted(slot, self._pieces(drawn, rng))

    def _pieces(self, drawn: Iterator[Name], rng: np.random.Generator) -> list[Piece]:
        draw, name = rng.random(), next(drawn)
        if draw < 0.15 and self.strangers:
            return [(self.strangers[rng.integers(len(self.strangers))], None)]
        if draw < 0.5:
            return [_changed(self.forms[rng.integers(len(self.forms))], drawn, rng) or name]
        if draw < 0.6:
            separator = rng.choice([" ", " ", ", ", " and ", "–"])
            others = islice(drawn, rng.integers(2, 4) if separator.strip() in ("", ",") else 1)
            return [name, *(piece for other in others for piece in ((separator, None), other))]
        if draw < 0.67:
            return self._coordinated(name) or [name]
        return [name, (rng.choice(_FOOTNOTES), None)] if draw < 0.7 else [name]

    def _coordinated(self, last: Name) -> list[Piece]:
        shared = last[0].partition(" ")[2]
        fellows = (
            other
            for other in self.names
            if shared and other[0].partition(" ")[2] == shared and other[1] != last[1]
        )
        fellow = next(fellows, None)
        return [(fellow[0].partition(" ")[0], fellow[1]), (" and ", None), last] if fellow else []


def _changed(form: Form, drawn: Iterator[Name], rng: np.random.Generator) -> Name | None:
    """The first of the next few names that `form` has an effect on."""
    tried = ((form(words, rng), words, entity) for words, entity in islice(drawn, 60))
    return next(((changed, entity) for changed, words, entity in tried if changed != words), None)


def cities(store: Store, slots: Sequence[Slot], count: int, rng: np.random.Generator) -> Iterator[Document]:
    """Large cities named together, and towns named with their region or its code. Only these are marked.

    Local news alone would teach that any nearby namesake beats a capital.
    """
    every = [
        store.entity(row)
        for row in np.argsort(-store.take("statistics", np.arange(store.rows))[:, 0])[:20_000]
    ]
    towns = [entity for entity in every if "city or town" in (entity.description or "")]
    regions = {e.name: (e.name, *e.aliases) for e in every if (e.description or "").startswith("state")}
    sizes = np.array([town.popularity * len(town.aliases) ** 2 for town in towns])
    famous = iter(towns[place] for place in rng.choice(len(towns), 2 * count, p=sizes / sizes.sum()))
    largest = {town.name: town for town in reversed(towns)}
    lesser = [town for town in towns if largest[town.name].popularity > 10 * town.popularity]
    for slot, pool in zip(sample(slots, count, rng), cycle((towns, lesser))):
        one, other, town = next(famous), next(famous), pool[rng.integers(len(pool))]
        region = regions.get(town.description.partition(" in ")[2].partition(",")[0])
        pieces = [(one.name, one.id), (rng.choice([" and ", " to ", " or "]), None), (other.name, other.id)]
        if region and rng.random() < 0.6:
            pieces = [(town.name, town.id), (f", {region[rng.integers(len(region))]}", None)]
        document = planted(slot, pieces)
        yield Document(
            document.text, [m for m in document.mentions if m.gold in ((one.id,), (other.id,), (town.id,))]
        )
