import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import pytest

from ducklink._core import kernel_cache, kernel_digest, kernels

HEADING = "from ducklink._core.kernels import kernel\n"


def test_a_kernel_is_compiled_again_only_after_a_change_in_what_it_uses(tmp_path):
    package = tmp_path / "ducklink"
    (package / "_core").mkdir(parents=True)
    (package / "__init__.py").touch()
    for module in (kernels, kernel_cache, kernel_digest):
        shutil.copy(module.__file__, package / "_core")
    (package / "outer.py").write_text(
        f"{HEADING}from ducklink import inner\n@kernel\ndef g(): return inner.f() + inner.TABLE[0]\n"
    )

    def answer(value, constant=0, entry=0, comment=""):
        (package / "inner.py").write_text(
            f"{HEADING}import numpy\n{comment}C, TABLE = {constant}, numpy.array([{entry}])\n"
            f"@kernel\ndef f(): return {value} + C\n"
        )
        program = "from ducklink.outer import g; print(g(), len(g.stats.cache_hits))"
        done = subprocess.run(
            [sys.executable, "-B", "-c", program], cwd=tmp_path, capture_output=True, check=True
        )
        return tuple(map(int, done.stdout.split()))

    assert [answer(1), answer(2), answer(2, 10), answer(2, 10, 100)] == [(1, 0), (2, 0), (12, 0), (112, 0)]
    assert answer(2, 10, 100, "# A comment.\n") == (112, 1)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Import and call a kernel as a new process would, and tell whether it came from a cache."""
    for name in ("install", "home", "tmp"):
        (tmp_path / name).mkdir()
    source = tmp_path / "install" / "answer.py"
    source.write_text(f"{HEADING}@kernel\ndef answer(): return 42\n")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    is_writable = kernel_cache._is_writable

    def run(*read_only):
        def allowed(folder):  # Permissions would not stop root.
            return folder.relative_to(tmp_path).parts[0] not in read_only and is_writable(folder)

        monkeypatch.setattr(kernel_cache, "_is_writable", allowed)
        kernel_cache.cache_folders.cache_clear()
        spec = importlib.util.spec_from_file_location("answer", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "answer", module)
        spec.loader.exec_module(module)
        assert module.answer() == 42
        return bool(module.answer.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("read_only", "place"), [((), "install"), (("install",), "home"), (("install", "home"), "tmp")]
)
def test_kernels_are_kept_in_the_first_place_that_can_be_written(start, tmp_path, read_only, place):
    assert [start(*read_only), start(*read_only)] == [False, True]
    assert {file.relative_to(tmp_path).parts[0] for file in tmp_path.rglob("*.nbi")} == {place}


def test_a_read_only_install_uses_the_kernels_that_it_holds(start):
    assert [start(), start("install"), start("install", "home", "tmp")] == [False, True, True]


def test_kernels_run_where_they_cannot_be_saved(start, tmp_path):
    (tmp_path / "install" / "__pycache__").touch()
    assert [start("home", "tmp"), start("home", "tmp")] == [False, False]


def give_away(folder: Path) -> None:
    if os.geteuid():
        pytest.skip("Only root can give a folder away.")
    os.chown(folder, 12345, 12345)


def replace_with_link(folder: Path) -> None:
    folder.symlink_to(folder.rename(folder.with_name("elsewhere")))


@pytest.mark.parametrize(
    "expose",
    [
        lambda folder: folder.chmod(0o777),
        lambda folder: folder.parent.chmod(0o777),
        lambda folder: give_away(folder.parent),
        give_away,
        replace_with_link,
    ],
)
def test_a_cache_that_another_user_could_have_written_is_not_loaded(start, tmp_path, expose):
    (tmp_path / "tmp").chmod(0o1777)
    assert [start("install", "home"), start("install", "home")] == [False, True]
    [folder] = (tmp_path / "tmp").iterdir()
    expose(folder)
    assert not start("install", "home")
