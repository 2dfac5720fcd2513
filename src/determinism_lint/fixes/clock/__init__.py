"""These modules follow clock readings to their uses, to see whether the workflow's clock can replace them."""
