import csv
import gzip
import io
import json

import polars as pl
import pytest

from ducklink.errors import InputError
from ducklink.formats.corpus.journal import journal_for
from ducklink.formats.corpus.options import OutputFormat
from ducklink.formats.corpus.writing import output_format, write_file, write_stream
from ducklink.records import Document, Mention

JOB, OTHER_JOB = "some settings", "other settings"
DOCUMENTS = [Document("=1+1", [Mention(0, 4)], "a"), Document("")]
MENTION = {"start": 0, "end": 4, "text": "=1+1", "entity": "007", "name": "@home", "score": 0.5}
RECORDS = [
    {"id": "a", "text": "=1+1", "row": {"name": "-cmd", "lat": "-5.2", "+x": 1}, "mentions": [MENTION]},
    {"text": "", "source": {"k": 1}, "mentions": []},
]


def written(form, records=RECORDS):
    output = io.BytesIO()
    write_stream(records, output, form, str)
    return output.getvalue()


def interrupt(target, job):
    with journal_for(target, job) as journal:
        journal.extend(zip(DOCUMENTS, RECORDS, strict=True))
        raise KeyboardInterrupt


def test_csv_holds_no_formula_and_loses_no_row_or_column():
    first, second = csv.DictReader(io.StringIO(written(OutputFormat.CSV).decode("utf-8-sig")))
    assert first == {
        **{"document": "a", "start": "0", "end": "4", "text": "'=1+1", "entity": "007", "name": "'@home"},
        **{"score": "0.5", "input_name": "'-cmd", "lat": "-5.2", "'+x": "1", "source": ""},
    }
    assert (second["document"], second["entity"], second["source"]) == ("2", "", '{"k":1}')


def test_parquet_is_typed_and_unescaped():
    alternatives = [{"entity": "007", "name": "@home", "score": 0.5}]
    records = [{"id": 3, "text": "=1+1", "mentions": [{**MENTION, "alternatives": alternatives}]}]
    frame = pl.read_parquet(written(OutputFormat.PARQUET, records))
    assert frame.to_dicts() == [{"document": "3", **MENTION, "alternatives": alternatives}]
    assert pl.read_parquet(written(OutputFormat.PARQUET, [])).columns == ["document", *MENTION]


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"writes no \.ods"):
        output_format(tmp_path / "a.ods")


@pytest.mark.parametrize("torn", [b"", b'{"text": "ha', b'{"text": "x"}', b"\0\0\0\n"])
def test_a_journal_resumes_after_its_last_whole_record(tmp_path, torn):
    target = tmp_path / "out[1].jsonl.gz"
    with pytest.raises(KeyboardInterrupt):
        interrupt(target, JOB)
    with journal_for(target, JOB) as journal:
        journal.path.write_bytes(journal.path.read_bytes() + torn)
        assert [*journal.resume(DOCUMENTS * 2)] == DOCUMENTS
        journal.extend([(DOCUMENTS[0], RECORDS[0])])
        write_file(journal.path, target, OutputFormat.JSONL, str)
    assert [*map(json.loads, gzip.decompress(target.read_bytes()).splitlines())] == RECORDS + RECORDS[:1]
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("job", "documents", "kept"),
    [
        (OTHER_JOB, DOCUMENTS, 0),
        (JOB, DOCUMENTS[:1], 1),
        (JOB, DOCUMENTS[::-1], 0),
        (JOB, [DOCUMENTS[0], Document("changed"), DOCUMENTS[1]], 1),
        (JOB, [Document("=1+1", [Mention(0, 4, candidates={"x": 1})], "a"), DOCUMENTS[1]], 0),
    ],
)
def test_a_record_is_reused_only_for_its_own_document_and_settings(tmp_path, job, documents, kept):
    with pytest.raises(KeyboardInterrupt):
        interrupt(tmp_path / "out.jsonl", JOB)
    with journal_for(tmp_path / "out.jsonl", job) as journal:
        assert [*journal.resume(documents)] == documents[kept:]
        assert [*map(json.loads, journal.path.read_bytes().splitlines())] == RECORDS[:kept]
    assert list(tmp_path.iterdir()) == []


def test_two_runs_cannot_write_one_file(tmp_path):
    with journal_for(tmp_path / "out.jsonl", JOB), pytest.raises(InputError, match="Another run"):
        interrupt(tmp_path / "out.jsonl", JOB)
