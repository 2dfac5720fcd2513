"""Turns findings into text, with one module for each output format."""
