"""The scripts that write the coefficients in src/ducklink/coefficients. See docs/how-it-works.md."""
