import shutil
import subprocess
import sys

from ducklink._core import kernels


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(tmp_path):
    package = tmp_path / "ducklink"
    (package / "_core").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(kernels.__file__, package / "_core")
    heading = "from ducklink._core.kernels import kernel\n"
    (package / "outer.py").write_text(
        f"{heading}from ducklink.inner import f\n@kernel\ndef g(): return f()\n"
    )

    def answer(value):
        (package / "inner.py").write_text(f"{heading}@kernel\ndef f(): return {value}\n")
        program = [sys.executable, "-c", "from ducklink.outer import g; print(g())"]
        return int(subprocess.run(program, cwd=tmp_path, capture_output=True, check=True).stdout)

    assert [answer(1), answer(22)] == [1, 22]
