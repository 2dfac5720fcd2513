"""The replay checker tests a workflow by running it, on a real SDK or on `determinism_runtime`."""
