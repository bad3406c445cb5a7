"""Running one stage of the workflow as a job: where it runs, its log, and its errors.

Starting Python and importing the libraries takes longer than a small job does. So small jobs take
turns in Snakemake's own process, and any other gets a process of its own.
"""

import logging
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from rescca.errors import InputError

T = TypeVar("T")

# `rescca run` shows the lines that start with this, and keeps all others for the log.
PROGRESS = "[rescca] "

# In a job's log, what follows this line is the message for the user.
FAILURE = "== rescca could not go on =="

# The minutes that every job asks for on top of its work. A small job asks for no more.
STARTUP_MINUTES = 5

# A small job waits this long for its turn, and a silent one speaks after this long.
TURN_SECONDS, SILENT_SECONDS = 5, 10

_PYTHON, _TURN = sys.executable, threading.Lock()


class Job(NamedTuple):
    """A function of `rescca.pipeline.stages`, such as ``analysis.solve``, and its arguments."""

    stage: str
    doing: str
    input: Any
    output: Any
    params: Any
    wildcards: dict[str, str]
    threads: int
    log: Path

    def share(self, items: Sequence[T]) -> Sequence[T]:
        """The items of this `part` of `parts`, dealt in turn so that their costs even out."""
        return items[int(self.wildcards["part"]) :: int(self.wildcards["parts"])]


def perform(stage: str, doing: str, rule: Mapping[str, Any]) -> None:
    """Run a stage for the `locals` of a rule. A failure leaves its message in the job's log."""
    inputs, outputs = (
        SimpleNamespace(
            **{
                k: str(v) if isinstance(v, str) else list(map(str, v))
                for k, v in rule[side].items()
            }
        )
        for side in ("input", "output")
    )
    params = SimpleNamespace(**dict(rule["params"].items()))
    wildcards = dict(rule["wildcards"].items())
    job = Job(
        stage, doing, inputs, outputs, params, wildcards, rule["threads"], Path(rule["log"][0])
    )
    if rule["resources"].runtime <= STARTUP_MINUTES and _TURN.acquire(timeout=TURN_SECONDS):
        try:
            done = _run(job)
        finally:
            _TURN.release()
    else:
        command = [_PYTHON, "-P", "-m", __name__]
        done = not subprocess.run(command, input=pickle.dumps(job), check=False).returncode
    if not done:
        raise RuntimeError(f"rescca stopped while {doing}; see {job.log}")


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
    module, function = job.stage.split(".")
    try:
        with _speaking(job):
            from rescca.parallel import blas_threads

            with blas_threads(job.threads):
                getattr(import_module(f"rescca.pipeline.stages.{module}"), function)(job)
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


if __name__ == "__main__":
    sys.exit(not _run(pickle.load(sys.stdin.buffer)))
