"""What the Snakemake workflow needs beside the science: its targets, job sizes and stages."""
