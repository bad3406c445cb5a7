"""Tables of text or arrays in, columns of numbers out."""
