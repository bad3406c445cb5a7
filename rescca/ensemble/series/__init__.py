"""Tables and logs in, one number a frame out: energies, weights and observables."""
