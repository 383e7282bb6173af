"""How good a linker is on labelled documents, and what it still gets wrong."""

from ducklink.evaluation.evaluator import Evaluable, Evaluation, Given, evaluate, score_links

__all__ = ["Evaluable", "Evaluation", "Given", "evaluate", "score_links"]
