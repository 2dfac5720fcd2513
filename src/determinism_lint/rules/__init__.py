"""The rules find the hazards in what a workflow reaches."""
