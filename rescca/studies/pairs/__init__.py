"""Which residues move together: the stages from a `Problem` to its `Couplings`."""
