import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from ducklink import DucklinkError, InputError, Linker
from ducklink.cli.app import app
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.errors import LinkerFolderError
from ducklink.integrations import ray_cluster
from ducklink.integrations.ray_batches import EncodeBatch, LinkBatch
from tests.tiny_kb import ENTITIES

TEXTS = ["From Paris we drove to Dallas, Texas.", "Paris\u2028and Lyon lie in France.", "", "Marie Curie"]


# Starting a cluster or a driver takes far longer than a job, so this process is both, and runs commands.
DRIVER = """
import json, sys
from contextlib import nullcontext
from ducklink.cli.app import main
from ducklink.integrations import ray_cluster

with ray_cluster.cluster(None, 2) as room:
    import ray
    ray_cluster.cluster = lambda *_: nullcontext(room)
    print("Answer:", ray.get_runtime_context().gcs_address, flush=True)
    for line in sys.stdin:
        sys.argv = ["ducklink", "ray", *json.loads(line), "--workers", "1"]
        try:
            main()
        except SystemExit as end:
            print("Answer:", end.code, flush=True)
"""
# Ray gives its workers a low priority, so beside other tests they would hardly run.
ENVIRONMENT = {"RAY_worker_niceness": "0"}


class Cluster:
    def __init__(self, driver: "subprocess.Popen[str]", errors: Path) -> None:
        self.driver, self._errors = driver, errors
        self.address = self._answer()

    def run(self, *arguments: object) -> tuple[int, str]:
        """Run `ducklink ray`, and give its exit status and its standard error."""
        earlier = self._errors.stat().st_size
        print(json.dumps([*map(str, arguments)]), file=self.driver.stdin, flush=True)
        return int(self._answer()), self._errors.read_bytes()[earlier:].decode()

    def _answer(self) -> str:
        return next(line.split()[1] for line in self.driver.stdout if line.startswith("Answer:"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    pytest.importorskip("ray")
    errors = tmp_path_factory.mktemp("ray") / "errors"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | ENVIRONMENT}
    with (
        errors.open("w") as stderr,
        subprocess.Popen([sys.executable, "-c", DRIVER], stderr=stderr, text=True, **options) as driver,
    ):
        yield Cluster(driver, errors)
        driver.communicate()


def kill_a_worker_midway(job: "subprocess.Popen[str]", cluster: Cluster, folder: Path) -> int:
    """Returns how many output files there were at that moment."""
    import psutil

    while not (written := len(list(folder.glob(".*.out/*.jsonl")))):
        assert job.poll() is None
        time.sleep(0.02)
    for child in psutil.Process(cluster.driver.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "MapWorker" in " ".join(child.cmdline()):
                child.kill()
                return written
    raise AssertionError("No worker was running.")


def test_a_local_cluster_listens_on_loopback(cluster: Cluster) -> None:
    assert cluster.address.startswith("127.0.0.1:")


def test_a_killed_worker_loses_and_repeats_nothing(cluster: Cluster, linker: Linker, tmp_path: Path) -> None:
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

    options = f"--top-k 2 --workers 1 --batch-size 100 --address {cluster.address}".split()
    command = [
        sys.executable,
        "-m",
        "ducklink",
        "ray",
        "link",
        linker.path,
        *files,
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen([*command, *options], env=os.environ | ray_cluster.LOOPBACK_ONLY) as job:
        written = kill_a_worker_midway(job, cluster, tmp_path)
    parts = sorted((tmp_path / "out").iterdir())

    assert job.returncode == 0
    assert written < len(parts) / 2
    alone = CliRunner().invoke(app, ["link", str(linker.path), *map(str, files), "--top-k", "2"])
    assert b"".join(part.read_bytes() for part in parts) == alone.stdout_bytes


def test_parquet_files_keep_their_order_and_columns(cluster: Cluster, linker: Linker, tmp_path: Path) -> None:
    texts, files = TEXTS * 8, [tmp_path / "b.parquet", tmp_path / "a.parquet"]
    pq.write_table(pa.table({"text": texts[:25]}), files[0], row_group_size=4)
    pq.write_table(pa.table({"text": texts[25:], "page": range(7)}), files[1])

    assert cluster.run("link", linker.path, *files, "--out", tmp_path / "out", "--batch-size", 10)[0] == 0

    rows = [row for part in sorted((tmp_path / "out").iterdir()) for row in pq.read_table(part).to_pylist()]
    assert [(row["text"], row.get("page")) for row in rows] == [
        *zip(texts, [None] * 25 + [*range(7)], strict=True)
    ]
    assert set(rows[-1]) == {"text", "page", "links"}
    for row, links in zip(rows, linker.link_many(texts), strict=True):
        assert [(link["start"], link["entity"]) for link in row["links"]] == [
            (k.start, k.entity) for k in links
        ]


def test_entities_get_the_vectors_that_the_linker_holds(
    cluster: Cluster, linker: Linker, tmp_path: Path
) -> None:
    entities = [{"id": id, "name": name, "description": text} for id, name, text, *_ in ENTITIES]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, entities)))

    assert cluster.run("encode", linker.path, tmp_path / "in.jsonl", "--out", tmp_path / "out")[0] == 0

    encoded = [json.loads(line) for line in (tmp_path / "out/part-00000000.jsonl").read_bytes().splitlines()]
    vectors = [entity.pop("vector") for entity in encoded]
    held = linker.store.take("text_vectors", linker.store.find([entity["id"] for entity in entities]))
    assert encoded == entities
    np.testing.assert_allclose((vectors * QuantisedVectors.of(held).to_float()).sum(axis=1), 1, atol=1e-3)
    np.testing.assert_allclose(
        EncodeBatch(linker.path)(pa.Table.from_pylist(entities))["vector"].to_pylist(), vectors
    )


def test_a_bad_line_is_one_error_and_no_output(cluster: Cluster, linker: Linker, tmp_path: Path) -> None:
    (tmp_path / "in.jsonl").write_text('{"text": "Paris"}\n\n{"text": oops}\n')

    status, errors = cluster.run("link", linker.path, tmp_path / "in.jsonl", "--out", tmp_path / "out")

    assert status == 1
    assert f"Error: {tmp_path / 'in.jsonl'}, line 3: JSON is malformed" in errors
    assert "Traceback" not in errors
    assert "open an issue" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.fixture
def ray(monkeypatch: pytest.MonkeyPatch) -> Mock:
    monkeypatch.setitem(sys.modules, "ray", mock := Mock(__spec__=Mock()))
    return mock


def test_an_address_where_nothing_listens_is_refused_at_once(ray: Mock) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(DucklinkError, match="No Ray cluster answers"), ray_cluster.cluster(address, 1):
            pass
    ray.init.assert_not_called()


@pytest.mark.parametrize("address", ["local", "", "auto"])
def test_ray_is_never_left_to_start_an_open_cluster(
    address: str, ray: Mock, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(DucklinkError, match="would listen on the network"), ray_cluster.cluster(address, 1):
        pass
    ray.init.assert_not_called()


def test_the_callable_links_a_table_as_the_linker_does(linker: Linker) -> None:
    choices = [[{"start": 5, "end": 10, "candidates": {id: 1.0}}] for id in ("lyon", "seine")]
    table = pa.table({"text": [TEXTS[0], None, TEXTS[0], TEXTS[0]], "mentions": [None, None, *choices]})

    for batch in (table, table.to_pandas()):
        links = LinkBatch(linker.path, nil=False)(batch)["links"].to_pylist()
        expected = [link.entity for link in linker.link(TEXTS[0], nil=False)]
        assert [[link["entity"] for link in own] for own in links] == [expected, [], ["lyon"], ["seine"]]


def test_a_batch_takes_the_threshold_and_unknown_names(linker: Linker) -> None:
    def entities(**options: object) -> list[str | None]:
        batch = LinkBatch(linker.path, **options)(pa.table({"text": ["We met Zora Quimby in Dallas."]}))
        return [link["entity"] for link in batch["links"].to_pylist()[0]]

    assert (entities(unknown=True), entities(min_score=1)) == ([None, "dallas"], [])
    with pytest.raises(InputError, match="probability from 0 to 1"):
        LinkBatch(linker.path, min_score="high")
    [[link]] = LinkBatch(linker.path, fields="types")({"text": ["We flew to Lyon."]})["links"].to_pylist()
    assert link["types"] == ["city"]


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
