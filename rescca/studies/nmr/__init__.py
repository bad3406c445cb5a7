"""Dihedrals to what NMR measures of side chains: methyl order parameters and rotamers."""
