"""These modules read two revisions of a project, and find the lines in which they differ."""
