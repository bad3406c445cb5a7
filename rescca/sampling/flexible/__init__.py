"""Every heavy atom in motion: a structure to an energy, and the energy to Markov chains."""
