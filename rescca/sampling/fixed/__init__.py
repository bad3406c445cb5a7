"""Side chains on a fixed backbone: rotamers to energy tables, and tables to sampled states."""
