"""Native charts, and what is drawn in them."""
