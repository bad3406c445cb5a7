"""Dihedrals to kernels, features and moments: arrays in, arrays out."""
