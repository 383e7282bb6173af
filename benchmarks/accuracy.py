"""Accuracy of the default method on the three worlds, untrained and trained.

Trained linkers are kept as LINKERS/WORLD-trained, and made with default settings where they are missing.
"""

from benchmarks.tables import print_table
from ducklink import Linker
from ducklink.evaluation import evaluate
from scripts.worlds import DEV, TEST, TRAIN, Worlds

COLUMNS = {
    "accuracy": ("spans", False, "accuracy"),
    "candidate recall": ("spans", False, "candidate_recall"),
    "given candidates": ("candidates", False, "accuracy"),
    "with NIL": ("spans", True, "accuracy_nil"),
    "calibration error": ("spans", True, "ece"),
    "raw-text F1": ("text", True, "f1"),
}


def figures(worlds: Worlds, linker: Linker, world: str, corpus: str) -> list[object]:
    documents = worlds.documents(world, corpus)
    skipped = set() if corpus.endswith(("-dev", "-test")) and not documents[0].partial else {"text"}
    if not any(mention.candidates for document in documents for mention in document.mentions):
        skipped.add("candidates")
    ways = {(given, nil) for given, nil, _ in COLUMNS.values() if given not in skipped}
    results = {(given, nil): evaluate(linker, documents, given=given, nil=nil).figures for given, nil in ways}
    return [results.get((given, nil), {}).get(key, "") for given, nil, key in COLUMNS.values()]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument(
        "--trained", action="store_true", help="measure the trained linkers, not the untrained"
    )
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--worlds", nargs="+", default=list(TRAIN))
    arguments = parser.parse_args()
    worlds, corpora = Worlds(arguments.data, arguments.linkers), DEV if arguments.dev else TEST
    linker_of = worlds.trained if arguments.trained else worlds.linker
    rows = (
        [c, *figures(worlds, linker_of(world), world, c)]
        for world in arguments.worlds
        for c in corpora[world]
    )
    print_table(["Trained" if arguments.trained else "Untrained", *COLUMNS], rows)


if __name__ == "__main__":
    main()
