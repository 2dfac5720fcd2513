"""These modules turn LibCST trees into plain summaries that can be cached."""
