"""Other people's files: corpora, annotations, benchmarks and vector formats."""
