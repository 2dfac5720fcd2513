"""The solver finds a fixed point. It knows nothing of what Python's operations mean."""
