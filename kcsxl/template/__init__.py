"""The workbook that refits itself in plain formulas: writing it, reading it back and checking it. Start at `book`."""
