"""The linker of Kolitsas, Ganea and Hofmann (2018), with the graph vectors of Sevgili et al. (2019)."""

from ducklink.errors import require_extra

require_extra("train", "torch")
