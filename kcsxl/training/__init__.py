"""From typed columns to a fitted, validated model. Start at `fit`."""
