"""The window: pages in the user's browser, served from this computer. It calls the API and presents.

A page shows a `Draft`, which is a file with the options chosen so far. Each change makes a new draft at a new address,
so that the browser's Back button and a second tab need no care. A fit runs in a process of its own, so that it can be
stopped.
"""
