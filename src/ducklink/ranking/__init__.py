"""Third and fourth stages: evidence for each candidate, then the decision."""
