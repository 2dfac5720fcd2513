"""These modules weigh a hazard: what its value reaches, and whether the sandbox or a patch stops it."""
