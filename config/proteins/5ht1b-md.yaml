# The serotonin 5-HT1B receptor with a ligand, 302 residues: 250 frames of molecular dynamics.
# So few frames show only the strongest couplings, and the report says which those are.
# Paths are relative to this file. docs/configuration.md describes every key.
ensemble: ../../data/5ht1b-md/5ht1b.xtc
topology: ../../data/5ht1b-md/5ht1b.pdb   # CHARMM names

# To ask what is coupled to the ligand's pocket, as docs/tutorial.md does:
# positions: ca
# ligands: [LIG]
# sites: {pocket: [LIG, 129-134, 212-216, 327-331, 355-359]}

# To analyse a part:
# select: {residues: [110-160]}
# frames: {start: 50}
