"""What to do next, from fitted models: the best settings for some goals, and the forecast for coming periods."""
