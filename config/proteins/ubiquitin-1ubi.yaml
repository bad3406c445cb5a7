# Ubiquitin from one crystal structure. rescca samples its side chains on the fixed backbone:
# docs/sampling.md says what such an ensemble can and cannot show.
structure: ../../data/ubiquitin-1ubi/1ubi.pdb

sampling:
  protocol: clamp         # the published protocol; or gibbs, a Boltzmann sample
  conformations: 14000
  fixed_fraction: 0.2     # the mean share of side chains held at random rotamers in a repacking
  trajectory: false       # true also writes sampled.pdb and sampled.dcd, for a viewer

# The best routes of direct couplings between two sets of residues.
network:
  pathways:
    across the core: {from: [43, 69], to: [5, 13]}
