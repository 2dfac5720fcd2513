"""LibCST trees, turned into plain summaries that can be cached."""
