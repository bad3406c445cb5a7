"""A residue and its backbone to the rotamers open to it, and chi angles to coordinates."""
