"""Runs workflow classes on abstract values, to learn what they reach and where their values flow."""
