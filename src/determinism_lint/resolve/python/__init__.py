"""These modules hold the transfer functions: what each of Python's operations does to points-to sets and the heap."""
