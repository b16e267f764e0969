"""What the command line, the worksheet functions and Python callers all go through."""
