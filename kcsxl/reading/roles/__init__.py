"""What each column is for: the target, a feature, a group, the time, or nothing."""
