"""Turn a linker and labels into a better linker."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ducklink._core.native_threads import native_threads, torch_threads
from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.lifecycle.corrections import keep_precedents
from ducklink.lifecycle.lineage import origin, require_replaceable
from ducklink.methods.registry import find_trainer, foreign_roles
from ducklink.records import Document
from ducklink.storage.draft import assisting, drafting
from ducklink.training.job import Job
from ducklink.training.labelled import describe_held_out, describe_labels, hold_out, set_aside_unlabelled
from ducklink.training.processes import is_first_process, require_shared, wait_for_all


def learn(
    store: Store,
    out: Path,
    train: Sequence[Document],
    dev: Sequence[Document],
    *,
    method: str,
    preset: str,
    config: Mapping[str, Any],
    seed: int,
    threads: int,
) -> list[str]:
    """Write the trained linker to `out`, and return what the user should be told."""
    if seed < 0:
        raise InputError(f"seed is {seed}. Give 0 or more.")
    trainer = find_trainer(method)
    is_default, labelled = method == "hybrid", train
    lines = [
        describe_labels(store, documents, role, entities_needed=not is_default or role == "dev")
        for documents, role in ((train, "training"), (dev, "dev"))
        if documents
    ]
    train, dev = set_aside_unlabelled(train), set_aside_unlabelled(dev)
    held_out = bool(train) and not dev
    if held_out:
        train, dev = hold_out(train, seed)
        # The default method says so itself, since with few labels it tunes nothing.
        lines += [] if is_default else describe_held_out(dev)
    run = _fingerprint(store.snapshot.version, method, preset, config, seed, *train, None, *dev)
    leading = is_first_process()
    # Hours of checkpoints must outlast a lost node, a full GPU or a mistyped option.
    writing = drafting(out, keep_work=True) if leading else assisting(out)
    with writing as draft, torch_threads(threads), native_threads(threads):
        draft.require_current(store.snapshot)
        require_replaceable(store.snapshot, draft.target)
        checkpoints = draft.scratch / run
        if leading:
            checkpoints.mkdir(exist_ok=True)
        require_shared(checkpoints)
        lines += trainer(Job(store, train, dev, preset, config, seed, threads, draft, checkpoints, held_out))
        wait_for_all()  # until none needs the checkpoints
        if leading:
            for role in foreign_roles(method):
                draft.drop(role)
            settings = {**store.snapshot.settings, "method": method, "preset": preset}
            if is_default and labelled:
                trained = draft.preview(store.snapshot).with_settings(**settings)
                fitted = trained.parts["detector"] is not store.snapshot.parts["detector"]
                lines += keep_precedents(trained, labelled, draft, fitted=fitted)
            draft.keep_rest(store.snapshot)
            draft.publish(settings, trained_from=origin(store.snapshot, draft.target))
    wait_for_all()  # until all can load the linker
    return lines if leading else []


def _fingerprint(*things: object) -> str:
    digest = hashlib.sha256()
    for thing in things:
        digest.update(repr(thing).encode())
    return digest.hexdigest()[:16]
