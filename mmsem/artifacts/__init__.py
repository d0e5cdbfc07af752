"""The HDF5 format. docs/file-format.md is its specification."""
