"""The feed-forward linker of Sevgili, Panchenko and Biemann (2019), section 4."""

from ducklink.errors import require_extra

require_extra("train", "torch")
