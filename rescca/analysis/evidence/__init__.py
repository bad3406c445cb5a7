"""Features and scores in, p-values, q-values and intervals out."""
