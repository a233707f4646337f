"""Passages made searchable: the encoder, BM25, and the store that keeps them."""
