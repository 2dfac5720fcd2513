"""From findings to graded edits."""
