"""Link text to your own knowledge graph."""
