"""Train a bi-encoder, with or without DUCK's relation boxes. `fitting` is the entry point."""
