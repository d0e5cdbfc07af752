"""Photo decoding, dense SIFT, the codebook and pretrained encoders."""
