"""Takes a rule's `Job`, and runs it; and gives the workflow the `Size` of each analysis."""

from rescca.pipeline.jobs import Job
from rescca.pipeline.runner import perform
from rescca.pipeline.sizes import (
    BASE_MB,
    BYTES_PER_SECOND,
    JOB_BYTES,
    MOST_THREADS,
    Size,
    extraction_jobs,
    minutes,
)
