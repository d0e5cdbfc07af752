"""Weighting, SVD, mixing, fusion and topics."""
