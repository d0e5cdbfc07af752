"""Scores for word spaces and captioners, and their uncertainty."""
