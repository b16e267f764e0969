"""The template's sheets of workings, which solve the dual in plain formulas. Start at `sheet_fit`."""
