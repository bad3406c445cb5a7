"""Studies of accuracy, calibration, speed and memory. Run one as ``python -m benchmarks.NAME``."""
