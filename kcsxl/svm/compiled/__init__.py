"""The inner loops, compiled by numba. Importing any of them imports numba, so it is done late."""
