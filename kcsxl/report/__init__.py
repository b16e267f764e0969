"""The result sheets: one file for each, and the formulas, charts and words that they share."""
