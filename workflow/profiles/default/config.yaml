# Applies to every run of this workflow.
rerun-incomplete: true
scheduler: greedy
