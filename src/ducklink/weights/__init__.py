"""Where the fitted coefficients that come with ducklink lie. The scripts in `scripts/` write them."""

from pathlib import Path

SHIPPED = Path(__file__).parent
