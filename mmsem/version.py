"""The package version, which every artifact records."""

VERSION = "0.5.1"
