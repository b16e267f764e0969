"""Holding a sheet's λ, w0 and f against an exact solve, and finding out why they differ."""
