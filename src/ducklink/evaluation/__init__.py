"""Metrics, error analysis and the report."""
