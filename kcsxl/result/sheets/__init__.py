"""One file for each sheet of a result."""
