"""Coordinates in, each residue's variables out, in memory or as the stored table."""
