"""An ensemble and its scores in, whether the sampling is enough out."""
