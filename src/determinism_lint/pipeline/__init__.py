"""From a list of files to a report or a rewrite."""
