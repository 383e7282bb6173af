"""Apply the rules of the aliases table to a batch. They overrule every method, and all labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ducklink._core.arrays import Ragged, keep_in_lists, owners_of
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query, permitted
from ducklink.kb.rules import ALWAYS, EXACT, NEVER, ROLE, Rule, Rules
from ducklink.kb.store import Store
from ducklink.mentions.markup import in_markup
from ducklink.ranking.decision import Decision, Method
from ducklink.ranking.following import with_votes
from ducklink.records import Alternative, Link
from ducklink.text.phrase_set import PhraseSet, written_keys
from ducklink.text.phrases import PLUS, SHARP
from ducklink.text.words import STOPPED

Run = tuple[int, int]


@dataclass
class Ruling:
    """What the rules say about one run of words."""

    start: int
    end: int
    """In its text, with the marks that the rule's alias has."""
    always: tuple[int, Rule] | None = None
    barred: dict[int, Rule] = field(default_factory=dict)
    """By row."""
    silenced: Rule | None = None
    vouched: bool = False
    """Whether the words have the capitals that an `exact` rule asks for, and not just to open a sentence."""


class Rulebook:
    """The rules that are in force, indexed by their words."""

    def __init__(self, store: Store) -> None:
        every = list(Rules.load(store.snapshot))
        rows = store.find([rule.entity or "" for rule in every])
        in_force = np.flatnonzero((rows >= 0) | np.array([rule.entity is None for rule in every], np.bool_))
        self._rules, self._rows = [every[place] for place in in_force], rows[in_force].tolist()
        self._words, self._phrases = store.read([rule.alias for rule in self._rules])
        self._index = PhraseSet.of(self._phrases)
        self._spellings = written_keys(
            self._phrases, self._words.offsets[:-1], self._words.offsets[1:], "key"
        )
        self._cased = {(rule.entity, rule.alias) for rule in self._rules if rule.kind == EXACT}
        cased = np.unique(rows[in_force][np.array([rule.kind == EXACT for rule in self._rules], np.bool_)])
        names = zip(cased.tolist(), store.values("name", cased), store.values("aliases", cased), strict=True)
        self._names = {row: {_letters(one) for one in (name, *aliases)} for row, name, aliases in names}

    @classmethod
    def load(cls, store: Store) -> "Rulebook | None":
        return cls(store) if ROLE in store.snapshot.parts and any(Rules.load(store.snapshot)) else None

    def rulings(self, tokenised: TokenisedBatch) -> dict[Run, Ruling]:
        """By each run's first word and the word after it."""
        words = tokenised.words
        rulings: dict[Run, Ruling] = {}
        firsts, lasts = self._index.scan(tokenised.phrases)
        offsets, members = self._index.look_up(tokenised.phrases, firsts, lasts)
        spellings = written_keys(tokenised.phrases, firsts, lasts, "key")
        texts = words.offsets.searchsorted(firsts, side="right") - 1
        for run, member in zip(owners_of(offsets).tolist(), members.tolist(), strict=True):
            first, last, origin = int(firsts[run]), int(lasts[run]), words.text_starts[texts[run]]
            text, rule, row = tokenised.texts[texts[run]], self._rules[member], self._rows[member]
            start, end = int(words.starts[first] - origin), int(words.ends[last - 1] - origin)
            written = _letters(text[start:end])
            if rule.kind == EXACT:
                # Other forms of the words count too, or "AIDS" would still lend its entity to "aid".
                if _differ_in_case(written, _letters(rule.alias)) and written not in self._names[row]:
                    rulings.setdefault((first, last), Ruling(start, end)).barred[row] = rule
                elif text[start:end] == rule.alias:
                    free = written[int(words.gaps[first] >= STOPPED) :]
                    rulings.setdefault((first, last), Ruling(start, end)).vouched |= free != free.lower()
                continue
            has_symbol = PLUS <= tokenised.phrases.tokens["symbol"][last - 1] <= SHARP
            place = self._with_marks(member, text, start, end, has_symbol=bool(has_symbol))
            if place is None or spellings[run] != self._spellings[member]:
                continue
            ruling, is_cased = rulings.setdefault((first, last), Ruling(*place)), rule[:2] in self._cased
            if rule.entity is None:
                ruling.silenced = rule
            elif rule.kind == NEVER:
                ruling.barred[row] = rule
            elif rule.kind == ALWAYS and (written == _letters(rule.alias) if is_cased else not ruling.always):
                ruling.always, (ruling.start, ruling.end) = (row, rule), place
        return rulings

    def _with_marks(self, member: int, text: str, start: int, end: int, *, has_symbol: bool) -> Run | None:
        """The span with the marks around the alias, as in ".NET" and "C++". The text must have the same."""
        words, alias = self._words, self._rules[member].alias
        origin, first, last = words.text_starts[member], words.offsets[member], words.offsets[member + 1]
        before, after = alias[: words.starts[first] - origin], alias[words.ends[last - 1] - origin :]
        if not text.startswith(after, end):
            after = after.removesuffix(".")
        if not (text.endswith(before, 0, start) and text.startswith(after, end)) or (
            has_symbol and not after
        ):
            return None
        return start - len(before), end + len(after)


@dataclass(frozen=True)
class Ruled:
    """A method, bound by the rulings on one batch."""

    method: Method
    rulings: dict[Run, Ruling]

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        ruled, queries = dict(self._on(tokenised, spans)), list(queries)
        for span, ruling in ruled.items():
            queries[span] = queries[span]._replace(barred=tuple(ruling.barred))
        decision, store = self.method.decide(tokenised, spans, queries, types), tokenised.store
        always = [(span, ruling.always[0]) for span, ruling in ruled.items() if ruling.always]
        forced, rows = np.array(always, np.int64).reshape(-1, 2).T
        allowed = permitted(store, queries, types, forced, rows)
        forced, rows = forced[allowed], rows[allowed]
        silenced = np.array([span for span, ruling in ruled.items() if ruling.silenced], np.int64)

        # Not every method takes its candidates from the queries alone.
        owners, nil = owners_of(decision.offsets), decision.nil.copy()
        barred = [span << 32 | row for span, ruling in ruled.items() for row in ruling.barred]
        kept = ~np.isin(owners, np.append(forced, silenced)) & ~np.isin(owners << 32 | decision.rows, barred)
        offsets, pairs = keep_in_lists(Ragged(decision.offsets, np.arange(len(kept))), kept)
        nil[silenced], nil[forced] = 1, 0
        rest = Decision(offsets, decision.rows[pairs], decision.probabilities[pairs], nil)
        return with_votes(rest, forced, rows, np.full(len(rows), 1e30))

    def _on(self, tokenised: TokenisedBatch, spans: Spans) -> Iterator[tuple[int, Ruling]]:
        """A span that cuts a word is not the rule's words."""
        words = tokenised.words
        for span, run in enumerate(zip(spans.firsts.tolist(), spans.lasts.tolist(), strict=True)):
            if run in self.rulings:
                origin = words.text_starts[spans.texts[span]]
                start, end = words.starts[run[0]] - origin, words.ends[run[1] - 1] - origin
                if spans.starts[span] <= start and end <= spans.ends[span]:
                    yield span, self.rulings[run]


def enforce(
    tokenised: TokenisedBatch,
    rulings: dict[Run, Ruling],
    links: list[list[Link]],
    types: tuple[str, ...],
    top_k: int,
) -> Spans:
    """Change the `links` that were found in each raw text. Of two rules that overlap, the longer holds.

    Returns:
        The mentions that a rule vouches for and that have no link yet, for the method to decide.
    """
    missed: list[tuple[int, int, int]] = []
    store, words = tokenised.store, tokenised.words
    linked: dict[int, tuple[Run, Link]] = {}
    for text, own in enumerate(links):
        starts, ends = np.array([(link.start, link.end) for link in own], np.int64).reshape(-1, 2).T
        spans = tokenised.spans(np.full(len(own), text), starts, ends)
        for first, last, link in zip(spans.firsts.tolist(), spans.lasts.tolist(), own, strict=True):
            linked |= dict.fromkeys(range(first, last), ((first, last), link))
    decided, markup, dropped = np.zeros(len(words.starts), np.bool_), in_markup(tokenised), set()
    names = {(first, last) for first, last in np.concatenate(tokenised.matches)[:, :2].tolist()}
    for (first, last), ruling in sorted(rulings.items(), key=lambda item: (item[0][0] - item[0][1], item[0])):
        touched = dict(linked[word] for word in range(first, last) if word in linked)
        touched = {run: link for run, link in touched.items() if id(link) not in dropped}
        same = touched.get((first, last))
        if same is not None and same.entity is not None and store.row(same.entity) in ruling.barred:
            dropped.add(id(same))
        if decided[first:last].any() or markup[first:last].any():
            continue
        text = int(words.offsets.searchsorted(first, side="right")) - 1
        if ruling.silenced:
            dropped |= {id(link) for run, link in touched.items() if first <= run[0] and run[1] <= last}
            decided[first:last] = True
        elif ruling.always and not store.excluded(types)[1][ruling.always[0]]:
            # "Paris Hilton" is another name than "Paris".
            longer = [run for run, link in touched.items() if link is not same and link.entity is not None]
            if any(run in names and run[0] <= first and last <= run[1] for run in longer):
                continue
            links[text].append(_forced(tokenised, text, ruling, ruling.always[0], top_k))
            dropped |= set(map(id, touched.values()))
            decided[first:last] = True
        elif ruling.vouched and not touched:
            missed.append((text, ruling.start, ruling.end))
            decided[first:last] = True
    for own in links:
        own[:] = sorted((link for link in own if id(link) not in dropped), key=lambda link: link.start)
    return tokenised.spans(*np.array(sorted(missed), np.int64).reshape(-1, 3).T)


def _forced(tokenised: TokenisedBatch, text: int, ruling: Ruling, row: int, top_k: int) -> Link:
    entity, name = (tokenised.store.values(column, np.array([row]))[0] for column in ("id", "name"))
    words, answer = tokenised.texts[text][ruling.start : ruling.end], Alternative(entity, name, 1.0)
    return Link(ruling.start, ruling.end, words, entity, name, 1.0, (answer,)[:top_k])


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _differ_in_case(one: str, other: str) -> bool:
    return any(a != b and a.lower() == b.lower() for a, b in zip(one, other, strict=False))
