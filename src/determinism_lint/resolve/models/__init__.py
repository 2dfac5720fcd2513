"""These modules model the libraries whose source is not read."""
