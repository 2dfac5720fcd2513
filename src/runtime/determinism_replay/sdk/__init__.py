"""Lets the real Temporal or Mistral SDK run workflow code, while the engine plays its server."""
