"""The library leaves the process that calls it as it was."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ducklink import Linker
from ducklink._core.native_threads import native_threads, torch_threads
from tests.methods.duck.labelled import QUICK, labelled

torch = pytest.importorskip("torch")

# Only a new process shows what dependencies do as they are imported.
FRESH_HOST = """
import csv, logging, os, random, signal, sys, warnings

def state():
    root = logging.getLogger()
    logs = root.handlers[:], root.filters[:], root.level, root.manager.disable
    return dict(os.environ), warnings.filters[:], logs, csv.field_size_limit(), random.getstate()

def forked(call):
    if not os.fork():
        signal.alarm(60)
        try:
            call()
            print("worked", flush=True)
        except Exception as error:
            print("use spawn" if "spawn" in str(error) else repr(error), flush=True)
        os._exit(0)
    assert os.wait()[1] == 0, "the child hung"

logging.disable(logging.INFO)
before = state()
from ducklink import Linker
from tests.methods.duck.labelled import QUICK, labelled

kb, out = sys.argv[1:]
linker = Linker.build(kb, out=f"{out}/built", threads=2)
link = lambda: linker.link("We flew to Dalas.", spans=[(11, 16)])
add = lambda: linker.add([{"id": "pluto", "name": "Pluto"}])
train = lambda: linker.train(labelled(), out=f"{out}/trained", method="duck", config=QUICK, threads=2)
for call in (link, add, train):
    call()
    assert state() == before, [(now, then) for now, then in zip(state(), before) if now != then]
for call in (link, train, add, linker.compact, lambda: linker.train(f"{kb}/entities.csv", out=out)):
    forked(call)
"""


def in_new_thread(call):
    results = []
    thread = threading.Thread(target=lambda: results.append(call()))
    thread.start()
    thread.join()
    return results[0]


def thread_counts():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    return pools, torch.get_num_threads(), in_new_thread(torch.get_num_threads)


@pytest.fixture
def _three_threads(linker):
    """The host's choice, unlike any that the library makes."""
    import faiss  # noqa: F401 (so that its pools are there to count)
    import gensim  # noqa: F401

    before = torch.get_num_threads()
    with threadpool_limits(3):
        torch.set_num_threads(3)
        yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("_three_threads")
def test_threads_and_seeds_are_as_they_were(linker_copy, tmp_path):
    def state():
        return thread_counts(), torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()  # noqa: NPY002

    def train(method, config):
        return linker.train(labelled(), out=tmp_path / method, method=method, config=config, threads=1)

    linker, before = Linker.load(linker_copy), state()
    for call in (
        lambda: linker.link("We flew to Dalas.", spans=[(11, 16)]),
        lambda: linker.add([{"id": "pluto", "name": "Pluto"}]),
        lambda: linker.compact(threads=1),
        lambda: train("duck", QUICK),
        lambda: train("feedforward", {"max_steps": 2, "graph": {"dim": 8}}).link("We flew to Dallas."),
    ):
        call()
        assert state() == before


@pytest.mark.usefixtures("_three_threads")
@pytest.mark.parametrize("limit", [native_threads, torch_threads])
def test_limits_that_overlap_in_two_threads_are_both_undone(limit):
    before, entered, first_left = thread_counts(), threading.Event(), threading.Event()

    def second():
        with limit(1):
            entered.set()
            first_left.wait()

    thread = threading.Thread(target=second)
    with limit(1):
        thread.start()
        entered.wait()
        assert thread_counts() != before
    first_left.set()
    thread.join()
    assert thread_counts() == before


def test_the_host_may_set_accelerate_up_after_training(linker, tmp_path):
    from accelerate import Accelerator
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(reset_partial_state=True)
    linker.train(labelled(), out=tmp_path / "out", method="duck", config=QUICK, threads=1)
    try:
        assert Accelerator(mixed_precision="bf16").mixed_precision == "bf16"
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_new_process_keeps_its_settings_and_its_forked_children_never_hang(linker, kb_folder, tmp_path):
    inherited = ("OMP_NUM_THREADS", "_RJEM_MALLOC_CONF", "KMP_DUPLICATE_LIB_OK", "TORCHINDUCTOR_CACHE_DIR")
    host = subprocess.run(
        [sys.executable, "-c", FRESH_HOST, kb_folder, tmp_path],
        cwd=Path(__file__).parents[1],
        env={name: value for name, value in os.environ.items() if name not in inherited},
        capture_output=True,
        text=True,
    )
    assert host.stdout.splitlines() == 2 * ["worked"] + 3 * ["use spawn"], host.stderr
