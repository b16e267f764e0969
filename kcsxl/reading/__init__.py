"""Reading a file, a DataFrame, an array or a range into a typed table that knows where its cells are."""
