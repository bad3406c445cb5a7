"""One structure to an ensemble of side-chain conformations."""
