import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from ducklink import InputError, Linker
from ducklink.cli.app import app
from ducklink.encoders.vectors import Directions
from ducklink.errors import LinkerFolderError
from ducklink.integrations.ray_batches import EncodeBatch, LinkBatch
from tests.tiny_kb import ENTITIES

TEXTS = ["From Paris we drove to Dallas, Texas.", "Paris\u2028and Lyon lie in France.", "", "Marie Curie"]


def start(*arguments: object) -> "subprocess.Popen[str]":
    pytest.importorskip("ray")
    command = [sys.executable, "-c", "from ducklink.cli.app import main; main()", "ray", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True)


def kill_a_worker_midway(job: "subprocess.Popen[str]", folder: Path) -> int:
    """Returns how many output files there were at that moment."""
    import psutil

    while not (written := len(list(folder.glob(".out.*/*.jsonl")))):
        assert job.poll() is None
        time.sleep(0.02)
    for child in psutil.Process(job.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "MapWorker" in " ".join(child.cmdline()):
                child.kill()
                return written
    raise AssertionError("No worker was running.")


def test_a_killed_worker_loses_and_repeats_nothing(linker: Linker, tmp_path: Path) -> None:
    documents = [
        {"id": str(number), "text": TEXTS[number % 4] * 3, "page": [number]} for number in range(4000)
    ]
    for document in documents[::8]:
        document["mentions"] = [{"start": 5, "end": 10, "candidates": {"paris-fr": 1, "lyon": 0}}]
    files = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for file, half in zip(files, (documents[:2500], documents[2500:]), strict=True):
        file.write_text(
            "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in half), "utf-8"
        )

    options = ["--top-k", 2, "--workers", 1, "--batch-size", 100]
    with start("link", linker.path, *files, "--out", tmp_path / "out", *options) as job:
        written = kill_a_worker_midway(job, tmp_path)
    parts = sorted((tmp_path / "out").iterdir())

    assert job.returncode == 0
    assert written < len(parts) / 2
    alone = CliRunner().invoke(app, ["link", str(linker.path), *map(str, files), "--top-k", "2"])
    assert b"".join(part.read_bytes() for part in parts) == alone.stdout_bytes


def test_parquet_entities_get_the_vectors_that_the_linker_holds(linker: Linker, tmp_path: Path) -> None:
    ids, names, descriptions, *_ = zip(*ENTITIES, strict=True)
    pq.write_table(pa.table({"id": ids, "name": names, "description": descriptions}), tmp_path / "in.parquet")

    options = ["--out", tmp_path / "out", "--workers", 1, "--batch-size", 10]
    assert start("encode", linker.path, tmp_path / "in.parquet", *options).wait() == 0

    encoded = pq.read_table(tmp_path / "out").to_pydict()
    held = Directions.of(linker.store.take("text_vectors", linker.store.find(ids))).to_float()
    assert encoded["id"] == list(ids)
    np.testing.assert_allclose((np.array(encoded["vector"]) * held).sum(axis=1), 1, atol=1e-3)


def test_the_callable_links_a_table_as_the_linker_does(linker: Linker) -> None:
    choices = [[{"start": 5, "end": 10, "candidates": {id: 1.0}}] for id in ("lyon", "seine")]
    table = pa.table({"text": [TEXTS[0], None, TEXTS[0], TEXTS[0]], "mentions": [None, None, *choices]})

    for batch in (table, table.to_pandas()):
        links = LinkBatch(linker.path, nil=False)(batch)["links"].to_pylist()
        expected = [link.entity for link in linker.link(TEXTS[0], nil=False)]
        assert [[link["entity"] for link in own] for own in links] == [expected, [], ["lyon"], ["seine"]]


def test_bad_batches_and_changed_linkers_are_refused(linker: Linker) -> None:
    with pytest.raises(InputError, match="no column 'text', only 'body'"):
        LinkBatch(linker.path)({"body": np.array(["Paris"])})
    with pytest.raises(InputError, match='as its "name"'):
        EncodeBatch(linker.path)(pa.table({"name": ["Paris", None]}))
    with pytest.raises(LinkerFolderError, match="changed while the job ran"):
        LinkBatch(linker.path, version="another")


def test_an_existing_output_is_left_alone(linker: Linker, tmp_path: Path) -> None:
    (tmp_path / "in.jsonl").write_text('{"text": "Paris"}\n')
    arguments = ["ray", "link", linker.path, tmp_path / "in.jsonl", "--out", tmp_path]
    assert "exists already" in str(CliRunner().invoke(app, list(map(str, arguments))).exception)
