"""Tokens, vocabulary and co-occurrence counts."""
