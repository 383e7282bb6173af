"""What a corpus is about: its entities, the pairs that occur together, and the names that the KB lacks."""
