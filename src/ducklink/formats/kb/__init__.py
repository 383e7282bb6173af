"""Knowledge base formats, each read into the four tables. `sources.read_sources` is the way in."""
