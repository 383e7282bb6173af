"""Second stage: a few dozen entities for each span, recall first."""
