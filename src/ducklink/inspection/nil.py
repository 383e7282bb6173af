"""Why NIL won for a span."""

import numpy as np

from ducklink.inspection.attribution import Trace
from ducklink.inspection.findings import Cause, Verdict
from ducklink.inspection.objections import Objections
from ducklink.inspection.omissions import no_candidate
from ducklink.methods.hybrid.method import Hybrid
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.ranking.confidence import confidence_inputs
from ducklink.records import Link, Mention


def why_nil(
    pipeline: Pipeline,
    link: Link,
    given: Mention | None,
    trace: Trace | None,
    options: LinkOptions,
    objections: Objections,
) -> Verdict:
    """`link` is NIL and lists its alternatives. Without a `given` mention, it is an unknown name."""
    candidates = [other for other in link.alternatives if other.entity is not None]
    if given is None:
        text = f"With a chance of {link.score:.2f}, these words are a name and the KB lacks what it names."
    elif not candidates:
        none_known = "None of the given candidates is an entity that may be the answer."
        return Verdict(Cause.NO_NAME, no_candidate(options) if given.candidates is None else none_known)
    elif (best := candidates[0]).score >= link.score:
        text = f"The best candidate, {best.name}, scores {best.score:.2f}, below the threshold of"
        return Verdict(Cause.LOW_SCORE, f"{text} {options.min_score:g}.")
    else:
        text = (
            f"That the KB lacks what these words name has a chance of {link.score:.2f}, and the best "
            f"candidate, {best.name}, only {best.score:.2f}."
        )
    if trace is None or not isinstance(pipeline.method, Hybrid):
        return Verdict(Cause.NOT_IN_KB, text)
    mentions, features = confidence_inputs(trace.ranked)
    own = {name: values[np.flatnonzero(mentions == trace.span)] for name, values in features.items()}
    against = objections.to_candidate(pipeline.method, own) if trace.span in mentions else []
    return Verdict(Cause.NOT_IN_KB, text, against=against)
