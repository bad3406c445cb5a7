"""Two ensembles in, the residues and couplings that differ out."""
