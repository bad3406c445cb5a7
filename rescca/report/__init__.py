"""Results to tables, figures, HTML and viewer scripts."""
