"""Results in, Matplotlib figures out."""
