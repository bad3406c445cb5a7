"""Results in, tables, records and viewer scripts out."""
