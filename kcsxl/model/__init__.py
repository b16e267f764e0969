"""The frozen model, its encoding and its block."""
