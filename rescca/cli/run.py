"""``rescca run``: launch the workflow, show its progress, and keep its chatter in a log."""

import argparse
import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from rescca.project import Project, closing_lines, read_project
from rescca.support import FAILURE, PROGRESS, InputError, workflow_folder, write_text

# With one of these, Snakemake's own output is what the user asked for.
_INFORMATIVE = re.compile(
    r"-[a-zA-Z]*n[a-zA-Z]*|-[SDl]|--(dry-?run|dag|rulegraph|filegraph|d3dag|summary|"
    r"detailed-summary|list.*|lint|unlock|delete-.*-output|cleanup-.*|touch)(=.*)?"
)
_ELSEWHERE = "-e|--executor|--profile"
_STEPS = re.compile(r"\d+ of \d+ steps .* done")


def _command(arguments: argparse.Namespace, project: Project, others: Sequence[str]) -> list[str]:
    """The Snakemake call. It works in the results folder, so no wildcard meets that path."""
    config: dict[str, object] = {
        "proteins": [str(project.proteins[name].path) for name in project.listed],
        "results": ".",
    }
    if arguments.scatter_frames:
        config["scatter_frames"] = arguments.scatter_frames
    text, folder = json.dumps(config, ensure_ascii=False), arguments.out.resolve()
    path = folder / ".snakemake" / f"config-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    write_text(path, text)
    command = [sys.executable, "-m", "snakemake", "--snakefile", workflow_folder() / "Snakefile"]
    command += ["--configfile", path, "--directory", folder, *others]
    if arguments.report:
        command += ["--report", os.path.relpath(arguments.report.resolve(), folder)]
    if arguments.slurm:
        if find_spec("snakemake_executor_plugin_slurm") is None:
            remedy = "Run `pip install snakemake-executor-plugin-slurm`."
            raise InputError(None, "--slurm needs Snakemake's Slurm plugin", remedy)
        command += ["--profile", workflow_folder() / "profiles" / "slurm"]
    has_own = any(re.match(rf"-[cj]|--jobs|{_ELSEWHERE}", argument) for argument in others)
    if arguments.cores or not (arguments.slurm or has_own):
        command += ["--cores", arguments.cores or "all"]
    return list(map(str, command))


def _ensure_cache(folder: Path) -> None:
    """Snakemake needs a cache folder. Where the user's is read-only, all caches go in `folder`."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if not os.access(usual, os.W_OK):
        os.environ["XDG_CACHE_HOME"] = str(folder.resolve() / ".snakemake" / "cache")


@contextmanager
def _occupying(folder: Path) -> Iterator[tuple[IO[str], bool]]:
    """Mark the folder as in use, and say if it was. If not, clear the locks that killed runs left.

    The system drops this mark with the last process that holds it, however that ends.
    """
    with (folder / ".snakemake" / "in-use").open("w+") as mark:
        busy = False
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            # In use, or on a file system without locks: Snakemake's own locks decide.
            busy = isinstance(error, BlockingIOError)
        else:
            shutil.rmtree(folder / ".snakemake" / "locks", ignore_errors=True)
        with suppress(OSError):
            fcntl.flock(mark, fcntl.LOCK_SH)
        yield mark, busy


def _show(text: str) -> None:
    """One line of progress; on a terminal, in place of the one before."""
    if sys.stderr.isatty():
        sys.stderr.write(f"\r\033[K{text[: shutil.get_terminal_size().columns - 1]}")
    elif text:
        sys.stderr.write(f"{text}\n")
    sys.stderr.flush()


def _relay(command: list[str], log: Path, mark: IO[str], remote: bool) -> int:
    """Run Snakemake with its output in `log`. The jobs of a cluster show as steps."""
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            pass_fds=[mark.fileno()],
        ) as process,
    ):
        signal.signal(signal.SIGTERM, lambda *_: process.send_signal(signal.SIGINT))
        assert process.stdout is not None
        try:
            for line in process.stdout:
                file.write(line)
                if line.startswith(PROGRESS) or (remote and _STEPS.match(line)):
                    _show(line.removeprefix(PROGRESS).rstrip())
        except KeyboardInterrupt:
            file.write(process.communicate()[0])  # Snakemake got the signal too, and tidies up.
            raise
        finally:
            _show("")
    return process.returncode


def _failure(project: Project, folder: Path, since: float, log: Path) -> str:
    """The messages of the jobs that failed, or else the end of what Snakemake said."""
    logs = [
        path for name in [*project.proteins, "."] for path in (folder / name).glob("logs/*.log")
    ]
    recent = [
        p.read_text("utf-8", "replace") for p in logs if p != log and p.stat().st_mtime >= since
    ]
    messages = [text.partition(FAILURE)[2].strip() for text in recent if FAILURE in text]
    if messages:
        return "\n\n".join(dict.fromkeys(messages))
    said = log.read_text("utf-8")
    if "LockException" in said:
        return f"{folder}: another run is writing these results.\nWait for it, or use --out."
    if denied := re.findall(r"(?:Permission denied|Read-only file system): '(.+)'", said):
        place = (folder / denied[-1]).parent
        return f"{place}: this folder is read-only.\nMake it writable (chmod -R u+w), or use --out."
    if rules := re.findall(r"^Error in rule (\w+):", said, re.MULTILINE):
        return (
            f"the {rules[0]} job ended without a message, perhaps for lack of memory or time.\n"
            f"The same command repeats only the missing work. Details: {log}"
        )
    return "\n".join(["Snakemake stopped.", *said.strip().splitlines()[-3:], f"Details: {log}"])


def run(arguments: argparse.Namespace, others: Sequence[str]) -> int:
    """Check the configs, run the workflow, and print its summary. Returns the exit status."""
    project, folder = read_project(arguments.configs), arguments.out
    if arguments.scatter_frames:
        from rescca.pipeline import extraction_jobs

        # Snakemake counts the frames as it plans, and would bury a bad file's message.
        for protein in project.proteins.values():
            if not protein.sampling:
                extraction_jobs(protein.source, arguments.scatter_frames)
    command = _command(arguments, project, others)
    _ensure_cache(folder)
    with _occupying(folder) as (mark, busy):
        if arguments.report or any(map(_INFORMATIVE.fullmatch, others)):
            return subprocess.run(command, check=False, pass_fds=[mark.fileno()]).returncode
        logs = (folder / project.listed[0] if len(project.listed) == 1 else folder) / "logs"
        # The other run may be writing the usual log.
        log = logs / (f"snakemake-{os.getpid()}.log" if busy else "snakemake.log")
        write_text(log, "")
        since = log.stat().st_mtime
        remote = arguments.slurm or any(re.match(_ELSEWHERE, a) for a in others)
        status = _relay(command, log, mark, remote)
    if status:
        print(f"Error: {_failure(project, folder, since, log)}", file=sys.stderr)
        return 1
    if (folder / "index.html").exists():
        from rescca.report import write_index

        # No job runs when another protein's results are deleted.
        write_index(folder)
    print(closing_lines(project, folder))
    return 0
