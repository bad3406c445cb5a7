ensemble: trp-cage.xtc
topology: trp-cage.pdb
select: {residues: [2-4, 6-7, 9]}
frames: {stop: 2400, stride: 8}
weights: {scheme: given, file: series.csv, column: weight}
kernel: joint+single
kappa: [2, 2, 1, 1]
regularization: auto
shifts: 8
seed: 1
network: {q: 0.9, pathways: {across: {from: [2-4], to: [6-9]}}}
observables: {bridge: {file: series.csv, column: bridge}}
compare: {late: late.yaml}
