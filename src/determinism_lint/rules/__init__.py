"""From what a workflow reaches to hazards and their traces."""
