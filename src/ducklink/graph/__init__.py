"""Adjacency, walks, skip-gram and coherence."""
