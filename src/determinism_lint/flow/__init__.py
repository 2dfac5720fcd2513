"""Questions about a solved workflow: what it reaches, and where a value goes. It knows no rule."""
