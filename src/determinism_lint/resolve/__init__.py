"""Finds what each value may be and what each call reaches. The kinds are finite, so it needs no cap."""
