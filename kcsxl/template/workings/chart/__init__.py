"""Workings: the points of the chart, in the user's units. Start at `drawing`.

Two columns of numbers give a map. Anything else gives f(x) for each row, which is drawn as the map of a surface whose
height is the vertical axis itself.

A line is broken by an empty cell. A point that is not needed has #N/A for y, but keeps an x,
since a series with none would be drawn against 1, 2, 3 and stretch the axis.
"""
