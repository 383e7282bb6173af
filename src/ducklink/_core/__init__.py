"""Arrays, hashes, kernels and threads. Nothing here knows about entities."""
