"""One reader a file format. Takes paths; gives `Atoms` (names) and `Chunk`s (coordinates).

`sources` finds the files of each replica, `opening` picks their `Reader`, `base` has the types.
"""
