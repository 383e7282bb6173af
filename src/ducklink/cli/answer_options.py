"""The options that several commands share for how they want to be answered."""

from typing import Annotated

import typer

from ducklink.records import DEFAULT_MIN_SCORE, EntityField

MinScore = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        min=0,
        max=1,
        show_default=f"{DEFAULT_MIN_SCORE} in raw text",
        help="The least score of a link. A given span that falls short is answered with NIL.",
    ),
]
Fields = Annotated[
    list[EntityField] | None,
    typer.Option("--field", help="Give each link this field of its entity too. Repeatable."),
]
Unknown = Annotated[
    bool, typer.Option("--unknown", help="In raw text, also answer the names that the KB lacks, with NIL.")
]
