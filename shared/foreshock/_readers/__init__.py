"""One module per kind of input, each giving estate facts."""
