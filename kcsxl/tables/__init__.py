"""Files to a grid of cells, and the grid to a typed table that knows its cell addresses."""
