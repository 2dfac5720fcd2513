"""This package works out what a workflow puts into its history, and whether another revision can replay that."""
