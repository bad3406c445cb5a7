"""One reader per file format. Each reports what the file says, and interprets nothing."""
