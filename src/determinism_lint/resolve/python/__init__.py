"""These modules give Python's own operations their meaning on abstract values."""
