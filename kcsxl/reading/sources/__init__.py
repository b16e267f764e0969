"""Files, worksheets and DataFrames as grids of cells."""
