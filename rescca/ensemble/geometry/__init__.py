"""Coordinates in; positions, ligand poses and measured observables out."""
