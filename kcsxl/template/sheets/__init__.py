"""The four sheets that people use, and their chart."""
