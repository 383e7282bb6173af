"""The linker folder on disk: its parts, checksums, format upgrades and atomic writes."""
