"""Files to residues, dihedrals, energies and weights."""
