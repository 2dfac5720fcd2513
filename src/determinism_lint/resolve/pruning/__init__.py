"""These modules find the constants and the exact types that rule a branch out."""
