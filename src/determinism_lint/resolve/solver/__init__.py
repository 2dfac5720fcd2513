"""The solver finds the fixed point of the points-to sets. It knows nothing of what Python's operations mean."""
