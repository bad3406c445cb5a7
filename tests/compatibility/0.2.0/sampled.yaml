structure: trp-cage.pdb
select: {residues: [2-7]}
sampling: {conformations: 200}
shifts: 0
