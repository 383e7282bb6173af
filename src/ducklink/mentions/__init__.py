"""First stage: find the spans worth linking."""
