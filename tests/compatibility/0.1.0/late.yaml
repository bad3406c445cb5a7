ensemble: angles.npz
frames: {start: 10}
