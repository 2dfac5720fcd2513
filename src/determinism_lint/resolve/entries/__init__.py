"""These modules find where the analysis starts: workflow classes, their handlers, and a worker's set-up."""
