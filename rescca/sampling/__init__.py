"""One structure to an ensemble: `sample.sample` takes a file and settings, and gives dihedrals."""
