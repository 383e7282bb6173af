"""The presets of `train --method duck`."""

from dataclasses import replace

from ducklink.training.biencoder.settings import Settings, Stage, Transformer, Types

DEFAULT = Settings()

_TUNED = Stage(drawn=3, rate=1e-4, warmup=50)
_TRANSFORMER = Settings(
    transformer=Transformer("sentence-transformers/all-MiniLM-L6-v2"),
    types=Types(weight=1.0, extra_entities=128),
    first=_TUNED,
    second=replace(_TUNED, epochs=0.5, drawn=1, mined=2, alpha=0.5, rate=7e-5),
    third=replace(_TUNED, epochs=0.5, drawn=1, mined=3, alpha=1.0, rate=4e-5),
    fine_tuning=replace(_TUNED, drawn=1, mined=3, alpha=1.0, rate=4e-5),
    weight_decay=0.01,
    dev_mentions=2_000,
)

# Table 9 and appendices D and G.
_EARLY = Stage(batch=16, priors=3, drawn=0, max_entities=32, min_relations=5, rate=1e-5, warmup=5_000)
_LATE = replace(_EARLY, batch=4, accumulation=4, mined=5, alpha=1.0, min_relations=0, context=512)
_PAPER = Settings(
    transformer=Transformer(
        "FacebookAI/roberta-large",
        "markers",
        shared=False,
        entity_length=128,
        relation_length=256,
        context=512,
    ),
    types=Types(
        weight=0.1,
        width_penalty=0.1,
        margin=2.0,
        cartesian_margin=2.0,
        sharpness=1.0,
        min_width=0.1,
        negatives=512,
        centred=False,
        relations=None,
        facts=0,
        extra_entities=0,
        held_out=0.0,
    ),
    first=_EARLY,
    second=replace(_EARLY, priors=0, mined=3, alpha=0.5),
    third=replace(_LATE, steps=10_000),
    fine_tuning=replace(_LATE, rate=1e-6),
    mining="entities",
    small_corpus=0,
    decay=False,
    weight_decay=0.01,
    validate_every=5_000,
    dev_mentions=2_000,
)

PRESETS = {
    "default": DEFAULT,
    "no-types": replace(DEFAULT, types=replace(DEFAULT.types, weight=0.0)),
    "cartesian": replace(DEFAULT, types=replace(DEFAULT.types, coordinates="cartesian")),
    "transformer": _TRANSFORMER,
    "paper": _PAPER,
}
