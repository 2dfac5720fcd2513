"""This package executes a solved workflow symbolically, and records its commands and tests as steps.

Each module adds one layer to the same class: `Paths`, `Values`, `Control`, `Calls`, `Tasks` and last `Sdk`.
"""
