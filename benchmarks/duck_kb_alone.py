"""What `ducklink train` with no labels adds to the untrained linker, in each world.

python -m benchmarks.duck_kb_alone --data FOLDER --linkers FOLDER [--worlds NAME...]
"""

from benchmarks.duck import accuracy
from scripts.worlds import Worlds

CORPORA = {"wiki": "aida", "places": "lgl", "diseases": "ncbi"}


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--worlds", nargs="+", choices=CORPORA, default=list(CORPORA))
    args = parser.parse_args()
    worlds = Worlds(args.data, args.linkers)
    for world in args.worlds:
        untrained = worlds.linker(world)
        trained = untrained.train(out=args.linkers / f"{world}-kb-alone", threads=1)
        for corpus in (f"{CORPORA[world]}-dev", f"{CORPORA[world]}-test"):
            documents = worlds.documents(world, corpus)
            before, after = (
                accuracy(each, documents, lists=False, threads=1) for each in (untrained, trained)
            )
            print(f"{corpus}: {before} untrained, {after} after training on the KB alone", flush=True)


if __name__ == "__main__":
    main()
