"""Progress of long loops: a bar on a terminal or in a notebook, or records in a job's log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

LOG = logging.getLogger("rescca.progress")
QUIET_SECONDS = 3.0
# `rescca run` shows the lines that start with this, and keeps all others for the log.
PROGRESS = "[rescca] "
# In a job's log, what follows this line is the message for the user.
FAILURE = "== rescca could not go on =="


def track(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, and show how far `what` has come once it has run for a few seconds."""
    relayed = LOG.isEnabledFor(logging.INFO)
    shown = not relayed and ("ipykernel" in sys.modules or sys.stderr.isatty())
    bar = tqdm(items, desc=what, total=total, delay=QUIET_SECONDS, leave=False, disable=not shown)
    start = last = time.monotonic()
    for done, item in enumerate(bar, start=1):
        yield item
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            left = total and (last - start) * (total - done) / done
            LOG.info("%s: %s", what, f"{done} of {total}, {left:.0f} s to go" if total else done)
