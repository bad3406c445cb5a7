"""The states that residues visit together: shared modes, a mixture on them, and its changes."""
