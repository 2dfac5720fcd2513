"""Unfolds a solved workflow into steps. Each module adds one layer to the same class, as in `graph`."""
