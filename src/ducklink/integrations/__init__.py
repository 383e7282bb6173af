"""ducklink inside other tools."""
