"""The upgrade from format 1, which release 0.1.0 writes."""
