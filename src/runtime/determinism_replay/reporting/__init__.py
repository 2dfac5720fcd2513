"""These modules write the checker's report, and hide the values that may be secret."""
