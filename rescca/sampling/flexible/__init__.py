"""Every heavy atom in motion: a structure to an energy, and the energy to Markov chains.

Each term of the energy is a record of flat arrays that compiled code can read, in kT and Å. Indices
are unsigned, which spares that code a test for negative ones at every look-up.
"""
