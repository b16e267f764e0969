"""The plumbing of .xlsx packages. Nothing here knows what a support vector machine is."""
