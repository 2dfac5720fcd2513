"""Connects the linter to flake8, ruff, pre-commit, editors and Python programs."""
