"""The formulas that answer for a row from the model block."""
