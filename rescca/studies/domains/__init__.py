"""Coordinates in, the parts that move as rigid bodies and their hinges out."""
