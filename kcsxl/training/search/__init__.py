"""Choosing the parameters that the user omitted."""
