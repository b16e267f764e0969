"""Reading an earlier result, so that a refresh fits the same problem and keeps what the user entered."""
