"""Write tests/fixtures/format-N.tar.xz: small linkers as a release saves them, with that release's answers.

Run it with the release, not this checkout, on the path. Format 1 came from commit 7665ad1:

    git worktree add ../release 7665ad1
    PYTHONPATH=../release/src python -m scripts.saved_linkers
"""

import json
import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from model2vec import StaticModel

from ducklink import Linker
from tests.saved_linkers import CONFIGS, TRAIN, UNSEEN, edit
from tests.tiny_kb import write_tiny_kb
from tests.tiny_transformer import tiny_tokenizer, write_tiny_transformer

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
_DIMENSIONS = 32


def write_linkers(folder: Path, scratch: Path) -> None:
    tokenizer = tiny_tokenizer()
    vectors = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), _DIMENSIONS))
    StaticModel(vectors.astype(np.float32), tokenizer).save_pretrained(scratch / "encoder")
    kb = write_tiny_kb(folder / "kb")
    built = Linker.build(kb, out=folder / "untrained", encoder=scratch / "encoder", threads=1)
    for method, config in CONFIGS.items():
        built.train(TRAIN, TRAIN[:10], out=folder / method, method=method, config=config, threads=1)
    model = {"transformer": {"model": str(write_tiny_transformer(scratch / "transformer"))}}
    config = CONFIGS["duck"] | model
    built.train(TRAIN, out=folder / "transformer", method="duck", preset="transformer", config=config)
    for name in ("untrained", *CONFIGS):
        edit(Linker.load(shutil.copytree(folder / name, folder / f"{name}-edited")))
    Linker.load(shutil.copytree(folder / "hybrid-edited", folder / "hybrid-compacted")).compact(threads=1)


def write_answers(folder: Path) -> None:
    answers = {}
    for manifest in sorted(folder.glob("*/ducklink.json")):
        linked = Linker.load(manifest.parent).link_many(UNSEEN, nil=False)
        answers[manifest.parent.name] = [[link.entity for link in links] for links in linked]
    (folder / "answers.json").write_text(json.dumps(answers))


def pack(folder: Path, archive: Path) -> None:
    """Files with the same content are stored once, as hard links."""
    first_with: dict[bytes, str] = {}
    with tarfile.open(archive, "w:xz") as tar:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
            if (first := first_with.setdefault(file.read_bytes(), entry.name)) != entry.name:
                entry.type, entry.linkname = tarfile.LNKTYPE, first
            else:
                entry.size = file.stat().st_size
            with file.open("rb") as content:
                tar.addfile(entry, content)


def main() -> None:
    with TemporaryDirectory() as linkers, TemporaryDirectory() as scratch:
        folder = Path(linkers)
        write_linkers(folder, Path(scratch))
        write_answers(folder)
        number = json.loads((folder / "untrained" / "ducklink.json").read_text())["format"]
        pack(folder, FIXTURES / f"format-{number}.tar.xz")


if __name__ == "__main__":
    main()
