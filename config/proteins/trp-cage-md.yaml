# Trp-cage, 20 residues: 4,999 frames of molecular dynamics at 300 K.
# Paths are relative to this file. docs/configuration.md describes every key.
ensemble: ../../data/trp-cage-md/trp-cage.xtc   # or a list: each trajectory is a replica
topology: ../../data/trp-cage-md/trp-cage.pdb

# These are the defaults.
angles: sidechain             # chi1 to chi4; or backbone, all
weights: {scheme: uniform}    # right for equilibrium MD, which is Boltzmann-weighted already
kernel: joint+single          # or joint, as published, or linear
kappa: [8, 8, 4, 2]           # kernel widths of about 20°, 20°, 30° and 40°
regularization: auto          # or λ
seed: 0
