"""From a file, a frame, an array or a range to a typed table that knows where its cells are."""
