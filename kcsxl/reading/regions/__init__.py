"""Finding the table on a sheet: its header, its rows, and what around it is not data."""
