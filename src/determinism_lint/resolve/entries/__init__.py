"""These modules find the call graph's entry points: workflow classes, their handlers, and a worker's set-up."""
