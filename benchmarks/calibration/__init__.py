"""Whether p-values, q-values, warnings and intervals keep their promises."""
