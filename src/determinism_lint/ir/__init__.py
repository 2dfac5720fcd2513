"""These modules lower each statement and function to a graph of operations. They look up no name."""
