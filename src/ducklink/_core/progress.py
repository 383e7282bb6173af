"""Messages and progress bars. The library is silent until an interface calls `enable`."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ducklink._core.escaping import escaped, one_line

Advance = Callable[[float], None]

_enabled = False


def enable(enabled: bool = True) -> None:
    global _enabled
    _enabled = enabled


def counted(count: int, things: str) -> str:
    """Such as "1 entity" or "2,000 entities"."""
    irregular = {"entities": "entity", "aliases": "alias"}
    return f"{count:,} {irregular.get(things, things.removesuffix('s')) if count == 1 else things}"


def note(message: str) -> None:
    """Tell the user something that is not part of the result."""
    if _enabled:
        print(escaped(message), file=sys.stderr)  # noqa: T201


def warn(message: str) -> None:
    """Tell the user that something was left out. A program hears of it too, as a warning."""
    if _enabled:
        note(message)
    else:
        warnings.warn(message, stacklevel=2)


def say(result: object) -> None:
    """Print a command's result or report on standard output. It may quote users' text and file names."""
    print(escaped(result))  # noqa: T201


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Show a bar on a terminal while the block runs; the block calls what it is given with each step."""
    if not (_enabled and sys.stderr.isatty()):
        yield lambda _steps: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn() if total else progress.TextColumn("{task.completed:,.0f}"),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        bar = bars.add_task(one_line(description), total=total)
        yield lambda steps: bars.advance(bar, steps)
