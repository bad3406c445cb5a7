name: cage
ensemble: trp-cage.xtc
topology: trp-cage.pdb
select: {residues: [2-4, 6-7, 9, 16]}
frames: {stop: 2400, stride: 8}
positions: ca
sites: {helix: [2-4], bridge: [9, 16]}
order_parameters: methyls.csv
network: {q: 0.9, pathways: {across: {from: helix, to: bridge}}}
observables:
  gap: {distance: [9, 16]}
  shape: {rmsd: helix}
compare:
  closed: {observable: gap, below: 4}
