"""`ducklink embed`: DeepWalk alone."""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli.corpus_options import ENCODING_HELP
from ducklink.cli.outputs import check_output
from ducklink.errors import InputError
from ducklink.formats.files import format_suffix

_READING = "Reading the edges"


def embed(
    edges: Annotated[
        Path, typer.Argument(help="An undirected edge list, white space or CSV; - for standard input.")
    ],
    out: Annotated[Path, typer.Option(help="Where to write the vectors, in word2vec's text format.")],
    dim: Annotated[int, typer.Option(help="Numbers in each vector.")] = 400,
    walks: Annotated[int, typer.Option(help="Walks from each node.")] = 10,
    length: Annotated[int, typer.Option(help="Nodes in a walk.")] = 40,
    window: Annotated[int, typer.Option(help="The most steps between a node and its context.")] = 5,
    hub_damping: Annotated[
        float, typer.Option(metavar="P", help="Step to a neighbour with weight degree ** -P.")
    ] = 0.0,
    seed: Annotated[int, typer.Option(min=0, help="With --threads 1, fixes the result exactly.")] = 0,
    threads: Annotated[
        int | None, typer.Option(min=1, show_default="all cores", help="Threads to use.")
    ] = None,
    delimiter: Annotated[
        str | None,
        typer.Option(help=r"One character, \t, or ' ' for any white space.", rich_help_panel=_READING),
    ] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether the first line names the columns.", rich_help_panel=_READING)
    ] = None,
    comments: Annotated[
        bool, typer.Option(help="Skip lines that start with # or %.", rich_help_panel=_READING)
    ] = True,
    adjacency: Annotated[
        bool,
        typer.Option(
            "--adjacency", help="A line is a node and all its neighbours.", rich_help_panel=_READING
        ),
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help=ENCODING_HELP, rich_help_panel=_READING)
    ] = None,
) -> None:
    """Learn a vector for each node of a graph with DeepWalk."""
    from ducklink._core.threads import usable_cores
    from ducklink.formats.edge_list import EdgeListOptions, read_edge_list
    from ducklink.formats.word2vec import as_words, write_word2vec
    from ducklink.graph.adjacency import undirected_adjacency
    from ducklink.graph.deepwalk import WalkSettings, deepwalk

    settings = WalkSettings(dim=dim, walks=walks, length=length, window=window, hub_damping=hub_damping)
    delimiter = "\t" if delimiter == r"\t" else delimiter
    options = EdgeListOptions(delimiter, header, comments, adjacency, encoding)
    check_output(out, [edges])
    if format_suffix(out) == ".bin":
        raise InputError("The vectors are text, but readers take .bin as binary. Use .vec or .txt.", path=out)
    ids, subjects, objects, notes = read_edge_list(edges, options)
    words = as_words(ids)  # before training, which a clash would waste
    graph = undirected_adjacency(subjects, objects, len(ids))
    if words != ids:
        notes.append("White space in ids is written as _, because the word2vec format cannot hold it.")
    if isolated := (graph.offsets[1:] == graph.offsets[:-1]).sum():
        notes.append(f"Nodes without a neighbour, whose vectors are zero: {isolated:,}.")
    for note in notes:
        progress.note(note)
    write_word2vec(out, words, deepwalk(graph, settings, seed=seed, threads=threads or usable_cores()))
    progress.note(f"Wrote {len(ids):,} vectors, from {len(graph.values) // 2:,} distinct edges, to {out}.")
