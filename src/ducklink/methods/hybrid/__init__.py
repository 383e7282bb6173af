"""The default method: every kind of evidence, weighed by the ranker."""
