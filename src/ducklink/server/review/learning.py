"""Train the served linker, in its own folder, on the file of decisions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ducklink.errors import InputError
from ducklink.linker import Linker
from ducklink.records import Document
from ducklink.server.review.changes import Changes, compare
from ducklink.server.review.corrections import ConflictError, CorrectionsFile
from ducklink.training.memory import unseen


@dataclass(frozen=True)
class Learnt:
    report: str
    """What `train` would print."""
    changes: Changes


def learn(linker: Linker, file: CorrectionsFile, others: Sequence[Document], threads: int) -> Learnt:
    """Write the linker's next version. `others` are undecided texts, in which to look for changes too."""
    if linker.method != "hybrid":
        # The papers' models are fitted to thousands of labels, and a few would undo that.
        raise InputError(
            f"The page only trains the method hybrid, and this linker's is {linker.method}. Run `ducklink "
            f"train` with its earlier labels and with --train {file.path.name}."
        )
    entries = file.entries()
    if not entries:
        raise InputError("There is nothing to learn from yet. Decide a mention first.")
    preset = linker.store.snapshot.settings.get("preset", "default")
    trained = linker.train([e.document for e in entries], out=linker.path, preset=preset, threads=threads)
    if forgotten := [entry.revision for entry in entries if entry.is_empty]:
        with suppress(ConflictError):  # Such a text has been decided anew.
            file.replace(forgotten, [])
    decided = [entry.document for entry in entries if not entry.is_empty]
    return Learnt(trained.report, compare(linker, trained, decided, others, threads))


def has_learnt_from(linker: Linker, text: str) -> bool:
    """If so, the text must stay in the file even without a decision, for the next training to forget them."""
    return not unseen(linker.store, [Document(text)])
