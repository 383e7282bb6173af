"""Carry the aliases table's rules into a linker, through `build`, `add` and `remove`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from ducklink._core.progress import counted
from ducklink.errors import examples
from ducklink.kb.rules import NEVER, ROLE, Rule, Rules
from ducklink.kb.store import Store
from ducklink.storage.draft import Draft
from ducklink.storage.folder import Snapshot


def rules_in(aliases: pl.LazyFrame) -> list[Rule]:
    ruled = aliases.drop_nulls("rule").select("entity", "alias", "rule").collect(engine="streaming")
    return [*map(Rule._make, ruled.iter_rows())]


def build_rules(built: Snapshot, sourced: Sequence[Rule], earlier: Rules) -> tuple[Snapshot, list[str]]:
    """`built` with its sources' rules and the `earlier` edits of rules, and notes for the user."""
    if not (sourced or earlier.has_edits):
        return built.with_parts(**{ROLE: None}), []
    store = Store(built)
    known = [rule for rule, found in _resolved(store, sourced) if found]
    rules = replace(earlier, added=tuple(rule for rule, _ in _resolved(store, earlier.added))).rebuilt(known)
    notes = [f"{counted(len([*rules]), 'rules')}."]
    if idle := [
        str(rule.entity) for rule, found in _resolved(store, [*sourced, *earlier.added]) if not found
    ]:
        notes.append(f"Not in force, as the KB lacks {examples(idle)}: {counted(len(idle), 'rules')}.")
    return built.with_parts(**{ROLE: rules.to_part()}), notes


def add_rules(edited: Snapshot, aliases: pl.LazyFrame, draft: Draft) -> tuple[str, ...]:
    """`edited` is the KB as the same edit leaves it."""
    if not (given := rules_in(aliases)):
        return ()
    held = Rules.load(edited)
    return _keep(held, held.adding(rule for rule, _ in _resolved(Store(edited), given)), draft)


def remove_rules(
    store: Store, draft: Draft, aliases: pl.DataFrame, *, removed: Iterable[str], cleared: Iterable[str]
) -> tuple[str, ...]:
    """Drop the rules of `aliases` and of the `removed` ids, and those on the aliases of the `cleared` ids."""
    if ROLE not in store.snapshot.parts:
        return ()
    held, removed, cleared = Rules.load(store.snapshot), set(removed), set(cleared)
    listed = [*map(Rule._make, aliases.select("entity", "alias", "rule").iter_rows())]
    named = {rule for rule, _ in _resolved(store, listed)}
    pairs = {(rule.entity, rule.alias) for rule in named if rule.kind != NEVER}
    gone = [
        rule
        for rule in held
        if rule in named
        or (rule.entity, rule.alias) in pairs
        or rule.entity in removed
        or (rule.entity in cleared and rule.kind != NEVER)
    ]
    return _keep(held, held.removing(gone), draft)


def _resolved(store: Store, rules: Sequence[Rule]) -> list[tuple[Rule, bool]]:
    """Each rule by its entity's own id, and whether the KB has that entity, if it names one."""
    ids = [rule.entity for rule in rules if rule.entity is not None]
    rows = store.find(ids)
    found = [id for id, row in zip(ids, rows, strict=True) if row >= 0]
    own = dict(zip(found, store.values("id", rows[rows >= 0]), strict=True))
    return [
        (rule._replace(entity=own[rule.entity]), True) if rule.entity in own else (rule, rule.entity is None)
        for rule in rules
    ]


def _keep(held: Rules, rules: Rules, draft: Draft) -> tuple[str, ...]:
    if rules == held:
        return ()
    draft.keep(ROLE, rules.to_part())
    return (f"Rules added: {len({*rules} - {*held}):,}, removed: {len({*held} - {*rules}):,}.",)
