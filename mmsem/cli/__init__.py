"""The command line: parse options, call one stage, print."""
