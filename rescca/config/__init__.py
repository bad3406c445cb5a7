"""A config file or keywords in, checked settings out."""
