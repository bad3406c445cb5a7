# The proteins that `snakemake --cores 2` analyses. Paths are relative to the checkout.
proteins:
  - config/proteins/trp-cage-md.yaml
  - config/proteins/5ht1b-md.yaml
  # - config/proteins/ubiquitin-1ubi.yaml   # sampled from one crystal structure

results: results
