"""Takes a file's `Atoms` and one conformation; gives labelled residues and a `Structure`.

`topology` decides what is protein and what is bonded, from the tables in `chemistry`.
"""
