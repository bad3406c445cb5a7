"""Moments in, the strength of each pair's coupling out."""
