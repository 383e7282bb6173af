"""Documents grouped into batches and split into words, as every stage reads them."""
