"""What every job of the workflow does around its stage: logging, errors and opening its inputs."""

import logging
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rescca.errors import InputError

if TYPE_CHECKING:
    from rescca.analysis.result import Result
    from rescca.arrays import Array
    from rescca.ensemble.dihedrals import Dihedrals
    from rescca.kernel.model import Model

T = TypeVar("T")

# `rescca run` shows the lines that start with this, and keeps all others for the log.
PROGRESS = "[rescca] "

# In a job's log, what follows this line is the message for the user.
FAILURE = "== rescca could not go on =="


@contextmanager
def job(snakemake: Any, doing: str) -> Iterator[None]:
    """Announce a stage and relay its progress. A failure ends with a message in the job's log."""
    log = Path(snakemake.log[0])
    name = snakemake.wildcards.get("protein", "all").replace("%", "%%")
    logger = logging.getLogger("rescca")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    for handler in (logging.FileHandler(log, "w", "utf-8"), logging.StreamHandler()):
        handler.setFormatter(logging.Formatter(f"{PROGRESS}{name}: %(message)s"))
        logger.addHandler(handler)
    logger.info("%s", doing)
    try:
        yield
    except InputError as error:
        details, message = "", str(error)
    except MemoryError:
        details = traceback.format_exc()
        message = f"Memory ran out while {doing}.\nKeep fewer residues with `select`."
    except OSError as error:
        details = traceback.format_exc()
        message = f"{error}\nCheck the file's permissions and the free space, and run again."
    except Exception as error:
        details = traceback.format_exc()
        message = f"Unexpected {type(error).__name__} while {doing}: {error}\nSee {log.resolve()}"
    else:
        return
    with log.open("a", encoding="utf-8") as file:
        file.write(f"{details}{FAILURE}\n{message}\n")
    sys.exit(message)


def share(items: Sequence[T], wildcards: Any) -> Sequence[T]:
    """The items of job `part` out of `parts`, dealt in turn so that their costs even out."""
    return items[int(wildcards.part) :: int(wildcards.parts)]


def open_ensemble(folder: str, weights: str) -> "tuple[Dihedrals, Array]":
    """The stored angles, with the warnings of their weights, and their probabilities."""
    from rescca.archive import read_archive
    from rescca.ensemble.extraction.store import open_stored

    dihedrals = open_stored(Path(folder))
    facts, arrays = read_archive(weights)
    warnings = (*dihedrals.warnings, *facts["warnings"])
    return replace(dihedrals, warnings=warnings), arrays["probabilities"]


def open_model(inputs: Any) -> "tuple[Dihedrals, Array, Model]":
    """A job's `dihedrals`, `weights` and `model` inputs."""
    from rescca.kernel.model import Model

    return *open_ensemble(inputs.dihedrals, inputs.weights), Model.open(inputs.model)


def open_result(inputs: Any) -> "Result":
    """A job's `result` input, with those of `open_model`."""
    from rescca.analysis.result import Result

    return Result._open(inputs.result, *open_model(inputs))
