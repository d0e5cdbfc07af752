"""The log-bilinear caption model: labels, training, decoding and retrieval."""
