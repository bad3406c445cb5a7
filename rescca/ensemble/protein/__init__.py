"""Atoms in, residues out: their chemistry, names, numbering and selection."""
