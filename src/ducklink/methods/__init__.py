"""The ways from candidates to scores: the default, and each paper's model."""
