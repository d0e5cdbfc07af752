"""Fetching public data sets into a data folder."""
