"""Results in, what people read out. Imports point one way: figures < files < page."""
