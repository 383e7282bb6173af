"""The knowledge base: its tables, its memory-mapped store and its edits."""
