"""A function for each rule. It takes a `Job`, opens its files, calls the library, and writes."""
