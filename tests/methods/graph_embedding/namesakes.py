"""Labelled sentences over the tiny KB, in which only the context tells the namesakes apart."""

import re

from ducklink import Document, Mention

SENTENCES = [
    "[Mercury|mercury-planet] is in orbit near the Sun , and so is [Venus|venus] .",
    "[Mercury|mercury-element] is a toxic chemical metal , and so is [Cadmium|cadmium] .",
    "From [Paris|paris-tx] we drove to [Dallas|dallas] and [Austin|austin] .",
    "From [Paris|paris-fr] we sailed the [Seine|seine] towards [Lyon|lyon] .",
    "The band [Curie Brothers|] played their best songs in [Texas|texas] .",
]
OPENINGS = [
    "",
    "Listen : ",
    "It is true . ",
    "They wrote this . ",
    "Some say : ",
    "Well , ",
    "So ",
    "And yes , ",
]


def labelled(marked: str) -> Document:
    text, mentions = "", []
    for plain, name, entity in re.findall(r"([^[]*)(?:\[(.*?)\|(.*?)\])?", marked):
        text += plain + name
        if name:
            mentions.append(Mention(len(text) - len(name), len(text), (entity,) if entity else ()))
    return Document(text, mentions)


TRAIN = [labelled(opening + sentence) for opening in OPENINGS for sentence in SENTENCES]
UNSEEN = [labelled("Today we heard : " + sentence) for sentence in SENTENCES]

SMALL = {
    "end2end": {
        "network": {"context_units": 16, "character_dim": 8, "dropout": 0.1},
        "graph": {"dim": 16, "walks": 60},
        "rate": 0.005,
        "max_steps": 120,
    },
    "feedforward": {
        "graph": {"dim": 16, "walks": 60},
        "doc2vec": {"dim": 24, "epochs": 300},
        "max_steps": 300,
        "epochs": 300,
    },
}
