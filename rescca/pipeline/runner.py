"""Running one stage of the workflow as a job: where it runs, its log, and its errors.

Starting Python and importing the libraries takes longer than a small job does. So small jobs take
turns in Snakemake's own process, and any other gets a process of its own.
"""

import gc
import logging
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rescca.pipeline.jobs import TASKS, Job
from rescca.pipeline.sizes import STARTUP_MINUTES
from rescca.support import FAILURE, PROGRESS, InputError, blas_threads

# A small job waits this long for its turn, and a silent one speaks after this long.
TURN_SECONDS, SILENT_SECONDS = 5, 10

# A small job asks for no more memory. What a process frees, it seldom returns to the system.
SMALL_MB = 4000

_PYTHON, _TURN = sys.executable, threading.Lock()


def perform(job: Job, minutes: int, megabytes: int) -> None:
    """Run a job that has asked for these resources. A failure leaves its message in its log."""
    if minutes <= STARTUP_MINUTES and megabytes <= SMALL_MB and _TURN.acquire(timeout=TURN_SECONDS):
        try:
            done = _run(job)
        finally:
            _TURN.release()
    else:
        command = [_PYTHON, "-P", "-c", f"from {__name__} import serve; serve()"]
        done = not subprocess.run(command, input=pickle.dumps(job), check=False).returncode
    if not done:
        raise RuntimeError(f"rescca stopped while {job.doing}; see {job.log}")


@contextmanager
def _speaking(job: Job) -> Iterator[None]:
    """Announce a job and relay its progress, to its log and to the terminal."""
    logger, ended = logging.getLogger("rescca"), threading.Event()
    start = last = time.monotonic()

    def noted(_: logging.LogRecord) -> bool:
        nonlocal last
        last = time.monotonic()
        return True

    def remind() -> None:
        while not ended.wait(1):
            if time.monotonic() - last > SILENT_SECONDS:
                logger.info("%s: %.0f s so far", job.doing, time.monotonic() - start)

    name = job.wildcards.get("protein", "all").replace("%", "%%")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.handlers = [logging.FileHandler(job.log, "w", "utf-8"), logging.StreamHandler()]
    for handler in logger.handlers:
        handler.setFormatter(logging.Formatter(f"{PROGRESS}{name}: %(message)s"))
        handler.addFilter(noted)
    logger.info("%s", job.doing)
    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        logger.handlers[0].close()
        logger.handlers = []


def _run(job: Job) -> bool:
    try:
        with _speaking(job), blas_threads(job.threads):
            TASKS[job.rule].run(job)
    except InputError as error:
        details, message = "", str(error)
    except MemoryError:
        details = traceback.format_exc()
        message = f"Memory ran out while {job.doing}.\nKeep fewer residues with `select`."
    except OSError as error:
        details = traceback.format_exc()
        message = f"{error}\nCheck the file's permissions and the free space, and run again."
    except Exception as error:
        details, kind = traceback.format_exc(), type(error).__name__
        message = f"Unexpected {kind} while {job.doing}: {error}\nSee {job.log.resolve()}"
    else:
        return True
    with job.log.open("a", encoding="utf-8") as file:
        file.write(f"{details}{FAILURE}\n{message}\n")
    print(message, file=sys.stderr)
    return False


def serve() -> None:
    """Run the job that `perform` writes to this process."""
    gc.freeze()  # or else the exit searches all libraries for garbage
    sys.exit(not _run(pickle.load(sys.stdin.buffer)))
