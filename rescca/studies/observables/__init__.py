"""An ensemble and one number a frame in, held-out fits out."""
