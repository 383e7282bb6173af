import errno
import os
import resource
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from ducklink import Linker
from ducklink._core import progress
from ducklink.cli import app

HOSTILE = "a\x1b]0;title\x07\x9b2J\rb\u202e"
SPELT_OUT = r"a\x1b]0;title\x07\x9b2J\rb\u202e"

INTERRUPTED = """
import signal, sys, time
from ducklink.cli.failures import reported_in_one_line

def plainly():
    signal.raise_signal(signal.SIGINT)

def as_another_error():
    try:
        plainly()
    except KeyboardInterrupt:
        raise SystemError("returned a result with an exception set") from None

class in_a_destructor:
    def __del__(self):
        plainly()

with reported_in_one_line():
    globals()[sys.argv[1]]()
    time.sleep(30)
    print("It went on.", file=sys.stderr)
"""


def python(*arguments, file_size=None, **options):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

    # Without -B, Python would keep bytecode that the limit cut short, and every later import would fail.
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=prepare, **options)


def ending(process):
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


@pytest.fixture
def main(monkeypatch, capsys):
    """Run the program in this process, and give its status and standard error."""
    monkeypatch.setattr("signal.getsignal", lambda _: signal.SIG_IGN)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(progress, "_enabled", False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ducklink", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            app.main()
        return end.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize("way", ["plainly", "as_another_error", "in_a_destructor"])
def test_ctrl_c_is_one_line_wherever_it_strikes(way):
    assert ending(python("-c", INTERRUPTED, way)) == (130, "Interrupted.\n")


def test_ctrl_c_ends_a_command_that_waits_for_input(linker, tmp_path):
    os.mkfifo(pipe := tmp_path / "in.jsonl")
    process = python("-m", "ducklink", "link", linker.path, pipe)
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
        assert ending(process) == (130, "Interrupted.\n")


def test_an_edit_that_finds_no_room_is_one_line_and_changes_nothing(linker, linker_copy, tmp_path):
    (tmp_path / "new.csv").write_text("id,name\nwaco,Waco\n")
    status, errors = ending(python("-m", "ducklink", "add", linker_copy, tmp_path / "new.csv", file_size=300))
    assert (status, errors.count("\n"), "File too large" in errors) == (1, 1, True), errors
    assert Linker.load(linker_copy).version == linker.version


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="It needs /dev/full.")  # noqa: PTH110
def test_a_result_that_cannot_be_printed_is_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        status, errors = ending(python("-m", "ducklink", "--version", stdout=full))
    assert (status, errors.count("\n"), "No space left" in errors) == (1, 1, True), errors


def test_a_full_disk_is_recognised_in_a_librarys_own_error(main, monkeypatch):
    def fail(*_):
        raise RuntimeError(f"Error while serializing: {os.strerror(errno.ENOSPC)} (os error 28)\nbacktrace")

    monkeypatch.setattr(Linker, "load", fail)
    assert main("compact", "folder") == (
        1,
        "Error: Could not write: No space left on device. Make room, and run the command again.\n",
    )


def test_an_error_spells_out_the_control_characters_of_a_file_name(main):
    status, errors = main("compact", f"{HOSTILE}\nc")
    assert (status, errors.count("\n"), f"{SPELT_OUT} c" in errors) == (1, 1, True)


def test_notes_and_reports_spell_them_out_too(main, linker_copy, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Dallas"}\n')
    status, notes = main("link", linker_copy, tmp_path / "in.jsonl", "--out", tmp_path / f"{HOSTILE}.jsonl")
    assert (status, SPELT_OUT in notes) == (0, True)
    report = CliRunner().invoke(app.app, ["verify", str(linker_copy.rename(tmp_path / HOSTILE))]).stdout
    assert SPELT_OUT in report
