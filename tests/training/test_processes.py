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


def test_two_nodes_learn_what_one_process_learns_from_batches_twice_the_size(linker, tmp_path):
    records = [
        {
            "text": d.text,
            "mentions": [{"start": m.start, "end": m.end, "entity": m.gold[0]} for m in d.mentions],
        }
        for d in DOCUMENTS
    ]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = [
        f"{table}.{name} = {value}" for table, values in config(2).items() for name, value in values.items()
    ]
    (tmp_path / "config.toml").write_text("\n".join(lines))
    options = "--method duck --train train.jsonl --config config.toml --threads 1 --out two"

    first, second = on_two_nodes(tmp_path, "-m", "ducklink", "train", linker.path, *options.split())

    assert first.count("Stage 2") == 1
    assert not second
    one = linker.train(DOCUMENTS, out=tmp_path / "one", method="duck", config=config(4), threads=1)
    parts = (trained.store.snapshot.parts[ROLE] for trained in (Linker.load(tmp_path / "two"), one))
    torch.testing.assert_close(
        *(load(part.bytes("weights.safetensors")) for part in parts), atol=2e-4, rtol=0
    )


PROGRAM = """
import os, sys
from ducklink import InputError, Linker
from tests.methods.graph_embedding.namesakes import SMALL, TRAIN

linker, rank = Linker.load(sys.argv[1]), int(os.environ["RANK"])
for differing in ({"out": f"unshared-{rank}"}, {"out": "reseeded", "seed": rank}):
    try:
        linker.train(TRAIN, method="duck", threads=1, **differing)
    except InputError as error:
        print(error)
for method, config in SMALL.items():
    print(linker.train(TRAIN, out=method, method=method, config=config | {"max_steps": 2}, threads=1).version)
"""


def test_nodes_must_share_their_run_and_then_all_get_the_same_linker(linker, tmp_path, request, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
    (tmp_path / "program.py").write_text(PROGRAM)

    first, second = on_two_nodes(tmp_path, "program.py", linker.path)

    assert first == second
    assert first.count("Process 1 does not share the first one's run") == 2
    assert first.split()[-2:] == [Linker.load(tmp_path / name).version for name in ("end2end", "feedforward")]
    assert {path.name for path in tmp_path.iterdir()} == {"program.py", "end2end", "feedforward"}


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
