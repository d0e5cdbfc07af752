"""Pretrained models of photos and of text: finding, loading and running them."""
