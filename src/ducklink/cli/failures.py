"""End a command that fails, or is interrupted, with one line on standard error."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ducklink._core.escaping import one_line
from ducklink.errors import DucklinkError, lack_of_room

_INTERRUPTED = 128 + signal.SIGINT
_CLEAN_UP_SECONDS = 1.0
"""A second Ctrl-C ends the process at once, unless it comes sooner than this after the first."""


@contextmanager
def reported_in_one_line() -> Iterator[None]:
    """Run a whole command in this block. Only a fault of ducklink's own still gives a traceback."""
    interrupts = _Interrupts()
    try:
        try:
            yield
        except SystemExit as end:
            if not end.code:
                sys.stdout.flush()  # Python's own flush comes too late to be reported.
            raise
    except BaseException as error:
        # Compiled libraries turn KeyboardInterrupt into errors of their own, so its type says too little.
        if interrupts.first is not None and not (isinstance(error, SystemExit) and not error.code):
            _end("Interrupted.", _INTERRUPTED)
        if message := _describe(error):
            _end(f"Error: {message}", 1)
        raise
    finally:
        interrupts.finished = True


def _describe(error: BaseException) -> str | None:
    """The cause and the remedy, if the user can put this error right."""
    if isinstance(error, DucklinkError):
        return str(error)
    if reason := lack_of_room(error):
        file = f" {error.filename}" if isinstance(error, OSError) and error.filename else ""
        return f"Could not write{file}: {reason}. Make room, and run the command again."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer --threads, or a smaller input."
    return str(error) if isinstance(error, OSError) else None


def _end(message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # What is left in the buffer would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(OSError):
        print(one_line(message), file=sys.stderr)  # noqa: T201
    sys.exit(status)


class _Interrupts:
    """Handles Ctrl-C for the rest of the process."""

    def __init__(self) -> None:
        self.first: float | None = None
        """When the first one came."""
        self.finished = False
        self._was_swallowed = False
        # A shell starts a background job with the signal ignored.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle)
            sys.unraisablehook = self._handle_unraisable

    def _handle(self, *_: object) -> None:
        if self.finished:
            os._exit(_INTERRUPTED)
        if self.first is None or self._was_swallowed:
            self.first, self._was_swallowed = time.monotonic(), False
            raise KeyboardInterrupt
        if time.monotonic() - self.first > _CLEAN_UP_SECONDS:
            os.write(2, b"Interrupted.\n")
            os._exit(_INTERRUPTED)

    def _handle_unraisable(self, unraisable: Any) -> None:
        """An interrupt is lost if it strikes a destructor or a callback, as while kernels compile."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            self._was_swallowed = True
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        elif self.first is None:
            sys.__unraisablehook__(unraisable)
