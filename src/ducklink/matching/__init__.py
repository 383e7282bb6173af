"""Match a column of bare names to the knowledge base: in a data frame, in a file, or for OpenRefine."""
