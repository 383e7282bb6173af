"""Two processes that share their entities must learn what one learns from batches twice the size."""

import json
import os
import socket
import subprocess
import sys

import torch
from safetensors.torch import load

from ducklink import Linker
from ducklink.methods.duck.scorer import ROLE
from tests.methods.duck.labelled import labelled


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


def test_two_processes_equal_one(linker, tmp_path):
    documents = labelled()[:4] + labelled()[6:]
    records = [
        {
            "text": d.text,
            "mentions": [{"start": m.start, "end": m.end, "entity": m.gold[0]} for m in d.mentions],
        }
        for d in documents
    ]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = [
        f"{table}.{name} = {value}" for table, values in config(2).items() for name, value in values.items()
    ]
    (tmp_path / "config.toml").write_text("\n".join(lines))
    (tmp_path / "program.py").write_text("from ducklink.cli.app import main\nmain()\n")
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {free_port()}"
    train = "--method duck --train train.jsonl --config config.toml --threads 1 --out two"
    command = [
        "accelerate.commands.launch",
        *launch.split(),
        "program.py",
        "train",
        linker.path,
        *train.split(),
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.check_output(
        [sys.executable, "-m", *command], cwd=tmp_path, env=environment, timeout=600
    )
    assert output.count(b"Stage 2") == 1

    one = linker.train(documents, out=tmp_path / "one", method="duck", config=config(4), threads=1)
    parts = (trained.store.snapshot.parts[ROLE] for trained in (Linker.load(tmp_path / "two"), one))
    torch.testing.assert_close(
        *(load(part.bytes("weights.safetensors")) for part in parts), atol=2e-4, rtol=0
    )
