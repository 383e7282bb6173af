"""Words, their folded forms and what is known about them."""
