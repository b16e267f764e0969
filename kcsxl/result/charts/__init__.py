"""What the charts of a result show."""
