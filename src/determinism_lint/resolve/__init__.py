"""This package is a context-sensitive points-to analysis: it finds what each value may be, and builds the call graph.

Start with `domain/abstract_values.py`, `domain/contexts.py` and `solver/worklist.py`.
"""
