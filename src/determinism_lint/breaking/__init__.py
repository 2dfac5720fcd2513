"""What a workflow puts into its history, and whether another revision of it can replay that."""
