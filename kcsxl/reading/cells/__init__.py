"""What a cell means, and what a column of cells means, wherever the cells came from."""
