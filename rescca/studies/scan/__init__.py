"""Which residues strain a site when they are mutated."""
