"""Lowers source to graphs of operations, once for each statement and function. It looks up no name."""
