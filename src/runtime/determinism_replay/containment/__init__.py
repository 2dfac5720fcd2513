"""These modules watch the user's code for effects, and keep it from changing the world."""
