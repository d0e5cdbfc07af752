"""One plain function per command: read, compute, write."""
