# Applies to every run of this workflow.
rerun-incomplete: true
scheduler: greedy
# Small jobs then share one process; see rescca/pipeline/runner.py.
force-use-threads: true
