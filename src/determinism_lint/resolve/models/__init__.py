"""These modules summarise what libraries do to points-to sets and the call graph, since their source is not read."""
