"""Moves I/O into an activity, or shows how to."""
