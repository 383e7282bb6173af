"""`ducklink demo`: one name, two answers, and why."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ducklink.cli.run_options import Threads


def demo(
    out: Annotated[
        Path | None, typer.Option(show_default="your cache folder", help="Where to keep the demo's linker.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Build a linker of the world's cities, link two sentences, and show why each got its answer."""
    from rich.console import Console

    from ducklink.cli.demo_kb import NAME, SENTENCES, demo_linker
    from ducklink.cli.findings_view import show_explanation
    from ducklink.cli.terminal import plain

    linker = demo_linker(out, threads=threads)
    console = Console(highlight=False)
    console.print(
        f"{len(linker):,} places from GeoNames (CC BY 4.0), and no labels. Which {NAME} is meant?\n"
    )
    starts = {sentence: sentence.index(NAME) for sentence in SENTENCES}
    explained = {s: linker.explain(s, focus=(at, at + len(NAME)), top_k=32)[0] for s, at in starts.items()}
    answers = {explanation.link.entity for explanation in explained.values()}
    for sentence, explanation in explained.items():
        # The two leaders, and the other sentence's answer wherever it stands.
        explanation.cases[2:] = [case for case in explanation.cases[2:] if case.entity.id in answers]
        show_explanation(sentence, explanation, console)
    console.print(
        "Weights are log odds against the likeliest other candidate. Now try your own text:", style="dim"
    )
    folder = shlex.quote(str(linker.path))
    for command in (
        f'link {folder} --text "From Portland we sailed to Boston."',
        f"inspect {folder} {NAME}",
        f"serve {folder}",
    ):
        console.print(plain(f"  ducklink {command}"), soft_wrap=True)
