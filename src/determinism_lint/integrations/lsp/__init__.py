"""Implements the language server."""
