"""Turns a list of files into a report or a rewrite."""
