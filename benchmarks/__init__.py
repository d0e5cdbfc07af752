"""Measurements behind docs/speed.md and docs/results.md. Nothing here is part of the package."""
