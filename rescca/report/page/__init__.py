"""Results in, self-contained HTML pages out."""
