"""The inner loops, compiled by numba. Importing any of them imports numba, so it is done late.

A tile is `WIDTH` rows that are stored column by column, so that one vector instruction serves them all. Each row is a
lane of that vector. Kernel values are computed at the target rows, and are summed over the source rows. A block holds
the values of up to `WIDTH` sources at one tile of targets.
"""
