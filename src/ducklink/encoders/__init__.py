"""Text as vectors, and the search among them."""
