"""Training in several processes, on the CPU and over the loopback interface."""

import json
import os
import socket
import subprocess
import sys

import pytest

from ducklink import InputError, Linker
from ducklink.encoders.scorer import ROLE
from tests.methods.duck.labelled import labelled

torch = pytest.importorskip("torch")
from safetensors.torch import load  # noqa: E402

from ducklink.training import loop  # noqa: E402

DOCUMENTS = labelled()[:4] + labelled()[6:]
ENVIRONMENT = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}


def config(batch):
    """Nothing in it is drawn at random, which each process would do for itself."""
    stage = {"steps": 4, "warmup": 0, "batch": batch, "drawn": 0}
    return dict.fromkeys(("first", "second"), stage) | {
        "third": {"epochs": 0},
        "static": {"dim": 16, "wired": 4, "hidden": 16, "dropout": 0.0},
        "types": {"extra_entities": 0, "held_out": 0.0},
    }


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def on_two_nodes(folder, *program):
    """What each of two launchers printed."""
    launch = "-m accelerate.commands.launch --multi_gpu --num_machines 2 --num_processes 2"
    meeting = f"--main_process_ip 127.0.0.1 --main_process_port {free_port()}"
    nodes = [
        subprocess.Popen(
            [sys.executable, *f"{launch} {meeting} --machine_rank {rank}".split(), *program],
            cwd=folder,
            env=os.environ | ENVIRONMENT,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        printed = [node.communicate(timeout=600)[0] for node in nodes]
    finally:
        for node in nodes:
            node.terminate()
    assert [node.returncode for node in nodes] == [0, 0]
    return printed


# One launch serves every test: the launchers and their processes each take seconds to import torch.
PROGRAM = """
import os, runpy, sys
from ducklink import InputError, Linker
from tests.methods.graph_embedding.namesakes import SMALL, TRAIN

linker, rank = Linker.load(sys.argv[2]), int(os.environ["RANK"])
try:
    runpy.run_module("ducklink", run_name="__main__")
except SystemExit as end:
    assert end.code == 0
print("=== library")
for differing in ({"out": f"unshared-{rank}"}, {"out": "reseeded", "seed": rank}):
    try:
        linker.train(TRAIN, method="duck", threads=1, **differing)
    except InputError as error:
        print(error)
for method, config in SMALL.items():
    print(linker.train(TRAIN, out=method, method=method, config=config | {"max_steps": 2}, threads=1).version)
"""


@pytest.fixture(scope="module")
def two_nodes(linker, tmp_path_factory, request):
    """The folder that they worked in, and what each printed for the command and then for the library."""
    folder = tmp_path_factory.mktemp("nodes")
    records = [
        {
            "text": d.text,
            "mentions": [{"start": m.start, "end": m.end, "entity": m.gold[0]} for m in d.mentions],
        }
        for d in DOCUMENTS
    ]
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = [
        f"{table}.{name} = {value}" for table, values in config(2).items() for name, value in values.items()
    ]
    (folder / "config.toml").write_text("\n".join(lines))
    (folder / "program.py").write_text(PROGRAM)
    options = "--method duck --train train.jsonl --config config.toml --threads 1 --out two"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
        printed = on_two_nodes(folder, "program.py", "train", linker.path, *options.split())
    return folder, *zip(*(output.split("=== library\n") for output in printed), strict=True)


def test_two_nodes_learn_what_one_process_learns_from_batches_twice_the_size(two_nodes, linker, tmp_path):
    folder, (first, second), _ = two_nodes

    assert first.count("Stage 2") == 1
    assert not second
    one = linker.train(DOCUMENTS, out=tmp_path / "one", method="duck", config=config(4), threads=1)
    parts = (trained.store.snapshot.parts[ROLE] for trained in (Linker.load(folder / "two"), one))
    torch.testing.assert_close(
        *(load(part.bytes("weights.safetensors")) for part in parts), atol=2e-4, rtol=0
    )


def test_nodes_must_share_their_run_and_then_all_get_the_same_linker(two_nodes):
    folder, _, (first, second) = two_nodes

    assert first == second
    assert first.count("Process 1 does not share the first one's run") == 2
    assert first.split()[-2:] == [Linker.load(folder / name).version for name in ("end2end", "feedforward")]
    assert {path.name for path in folder.iterdir() if path.is_dir()} == {"two", "end2end", "feedforward"}


def test_checkpoints_outlast_a_lost_process_and_a_mistyped_option(linker, tmp_path, monkeypatch):
    step, taken, lost_after = loop._Loop.step, [], [6]

    def step_until_lost(self, batches):
        if len(taken) in lost_after:
            lost_after.clear()
            raise RuntimeError("Connection closed by peer")
        taken.append(self.state.step)
        step(self, batches)

    def train():
        linker.train(DOCUMENTS, out=tmp_path / "out", method="duck", config=config(4), threads=1)

    monkeypatch.setattr(loop._Loop, "step", step_until_lost)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(RuntimeError, match="by peer"):
        train()
    with pytest.raises(InputError, match="unknown setting"):
        linker.train(DOCUMENTS, out=tmp_path / "out", method="duck", config={"mistyped": 1})
    train()
    assert taken == [0, 1, 2, 3] * 2
