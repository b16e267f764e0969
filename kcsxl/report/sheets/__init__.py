"""One file for each sheet, and the formulas that they share."""
