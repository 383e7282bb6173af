"""Time every command, Python call, endpoint and reader, on a small input and on a large one.

Linkers that are missing from LINKERS are built there first.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.interfaces import calls, commands, corpus_readers, endpoints, kb_readers
from benchmarks.interfaces.inputs import Inputs
from benchmarks.tables import print_table
from scripts.worlds import Worlds

TABLES = {
    "commands": ("Command", commands.rows),
    "calls": ("Call", calls.rows),
    "endpoints": ("Request", endpoints.rows),
    "corpora": ("Documents as", corpus_readers.rows),
    "kbs": ("Knowledge base as", kb_readers.rows),
}


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--rows", default="", metavar="TEXT", help="only the rows whose title holds this")
    options = parser.parse_args()
    for subject, rows in (TABLES[name] for name in options.only):
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=options.linkers)))
            inputs = Inputs(Worlds(options.data, options.linkers), scratch, cleanup)
            print_table(
                [subject, "Small input", "Cost", "Large input", "Cost"],
                (row.measured() for row in rows(inputs) if options.rows in row.title),
            )


if __name__ == "__main__":
    main()
