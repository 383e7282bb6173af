"""Static token embeddings, quantised vectors and the index that searches them."""
