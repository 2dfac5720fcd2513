"""These modules turn findings into edits, and grade each edit as safe or unsafe."""
