"""Adapters for flake8, ruff and editors."""
