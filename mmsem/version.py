"""The package version, which every artifact records."""

VERSION = "0.6.0"
