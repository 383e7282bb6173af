"""Speed and memory of the dump readers, beside qwikidata and wikiextractor.

    python -m benchmarks.readers --data FOLDER

The inputs are real samples, repeated under new ids and titles until they reach the size asked for.
Each run is a fresh process, timed in CPU seconds, its start-up and its children included.
For the peers, run: pip install qwikidata wikiextractor
"""

import argparse
import bz2
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.processes import cost_of
from benchmarks.tables import print_table

_DUCKLINK = """
import pathlib, sys
from ducklink.formats.kb.sources import SourceOptions, read_sources
scratch = pathlib.Path(sys.argv[2])
options = SourceOptions(links_corpus=scratch / "links.jsonl" if sys.argv[3:] else None)
read_sources([sys.argv[1]], scratch, options)
"""
# It takes what ducklink takes, but stores nothing.
_QWIKIDATA = """
import sys
from qwikidata.entity import WikidataItem
from qwikidata.json_dump import WikidataJsonDump
for record in WikidataJsonDump(sys.argv[1]):
    if sys.argv[2:]:
        item = WikidataItem(record)
        item.get_label(), item.get_description(), item.get_aliases(), item.get_enwiki_title()
        item.get_claim_groups()
"""
_WIKIEXTRACTOR = [
    "-m",
    "wikiextractor.WikiExtractor",
    "--links",
    "--no-templates",
    "--quiet",
    "--processes",
    "2",
]

Arguments = Callable[[str, str], list[str]]
"""Python's arguments, given the dump and a scratch folder."""

_READERS: dict[str, dict[str, Arguments]] = {
    "wikidata": {
        "qwikidata": lambda dump, _: ["-c", _QWIKIDATA, dump, "items"],
        "qwikidata, parsing only": lambda dump, _: ["-c", _QWIKIDATA, dump],
        "ducklink": lambda dump, scratch: ["-c", _DUCKLINK, dump, scratch],
    },
    "wikipedia": {
        "wikiextractor": lambda dump, scratch: [*_WIKIEXTRACTOR, "--output", scratch, dump],
        "ducklink, with --links-corpus": lambda dump, scratch: ["-c", _DUCKLINK, dump, scratch, "corpus"],
        "ducklink": lambda dump, scratch: ["-c", _DUCKLINK, dump, scratch],
    },
}


def write_wikidata(formats: Path, folder: Path, size: int) -> Path:
    sample = bz2.decompress((formats / "wikidata-json/sample_wikidata_items.json.bz2").read_bytes())
    items = b"".join(line.rstrip(b",") + b",\n" for line in sample.splitlines()[1:-1])
    path = folder / "wikidata.json"
    with path.open("wb") as file:
        file.write(b"[\n")
        for copy in range(1, size // len(items) + 2):
            file.write(items.replace(b'"id": "Q', b'"id": "Q%d0' % copy))
        file.seek(-2, os.SEEK_CUR)
        file.write(b"\n]\n")
    return path


def write_wikipedia(formats: Path, folder: Path, size: int) -> Path:
    sample = bz2.decompress(next(formats.glob("mediawiki-xml/enwiki-latest-*.bz2")).read_bytes())
    start, end = sample.index(b"  <page>"), sample.rindex(b"</mediawiki>")
    # Titles and link targets change with each copy, so that no cache or grouping profits from the repetition.
    pieces = re.split(rb'(?:(?<=<title>)|(?<=<redirect title=")|(?<=\[\[))(?![\w -]+:)', sample[start:end])
    path = folder / "wikipedia.xml"
    with path.open("wb") as file:
        file.write(sample[:start])
        for copy in range(size // (end - start) + 1):
            file.write((b"C%d " % copy).join(pieces))
        file.write(sample[end:])
    return path


def measure(label: str, arguments: Arguments, dump: Path) -> list[str]:
    with tempfile.TemporaryDirectory(dir=dump.parent) as scratch:
        _, seconds, peak = cost_of(sys.executable, *arguments(str(dump), scratch))
    megabytes = dump.stat().st_size / 1e6
    return [
        dump.stem,
        label,
        f"{megabytes:,.0f}",
        f"{seconds:.1f}",
        f"{megabytes / seconds:.1f}",
        f"{peak:.0f}",
    ]


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for name, write in (("wikidata", write_wikidata), ("wikipedia", write_wikipedia)):
        if options.only not in (None, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            dump = write(options.data / "formats", Path(folder), options.megabytes * 10**6)
            for label, arguments in _READERS[name].items():
                yield measure(label, arguments, dump)
            if options.times > 1:
                dump = write(
                    options.data / "formats", Path(folder), options.times * options.megabytes * 10**6
                )
                for label in _READERS[name].keys() & {"ducklink", "qwikidata, parsing only"}:
                    yield measure(label, _READERS[name][label], dump)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds formats/")
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument(
        "--times", type=int, default=10, help="size of the second run, for memory; 1 for none"
    )
    parser.add_argument("--only", choices=list(_READERS))
    print_table(["Input", "Reader", "MB", "CPU seconds", "MB a second", "Peak MB"], rows(parser.parse_args()))


if __name__ == "__main__":
    main()
