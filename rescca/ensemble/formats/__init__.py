"""Files in, atoms and frames of coordinates out: one reader a file format."""
