"""Measurements of rescca. Like the peers, the library is timed once imported and compiled."""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from rescca.analysis.evidence.resampling import plan, run_tasks

import rescca
from benchmarks import synthetic
from benchmarks.speed.timing import best_seconds, serve
from rescca.analysis.scores.solving import solve
from rescca.config.settings import Analysis
from rescca.kernel.model import fit_model
from rescca.kernel.moments import Stream, chunks_of
from rescca.parallel import available_threads

POLL_SECONDS = 0.2


def _warm_up() -> None:
    rescca.analyze(synthetic.independent(60, 300, np.random.default_rng(0)), shifts=0)


def library(path: str, shifts: str = "0") -> dict:
    """`analyze`, on angles in memory."""
    _warm_up()
    dihedrals = rescca.load(path)
    return {"seconds": best_seconds(lambda: rescca.analyze(dihedrals, shifts=int(shifts)))}


def trajectory(path: str, angles: str = "sidechain") -> dict:
    """From the trajectory to q-values."""
    _warm_up()
    topology = Path(path).with_suffix(".pdb")
    return {"seconds": best_seconds(lambda: rescca.analyze(rescca.load(path, topology, angles)))}


def stages(path: str) -> dict:
    """Each stage, and the operations per second of the moments and of a large matrix product.

    The time for q-values is estimated: 24 times the first shift, and the stages of each subset.
    """
    _warm_up()
    dihedrals, settings, threads = rescca.load(path), Analysis(), available_threads()
    frames, marks = dihedrals.n_frames, [time.perf_counter()]
    p = np.full(frames, 1 / frames)

    def timed(value):
        marks.append(time.perf_counter())
        return value

    model = timed(fit_model(dihedrals, p, settings, threads))
    stream = Stream(dihedrals, p, model, threads)
    moments = timed(stream.moments(chunks_of(range(frames)), threads=threads))
    timed(solve(moments, model, threads=threads))
    tasks = plan(dihedrals, p, settings.shifts)
    timed(run_tasks(tasks[:1], stream, moments, settings, threads))
    basis, summing, solving, shift = np.diff(marks).tolist()
    passes = sum(len(part) for task in tasks[settings.shifts :] for part in task.frames) / frames
    subsets = passes * summing + (len(tasks) - settings.shifts) * solving
    square = np.ones((4096, 4096), dtype=np.float32)
    other = square.copy()
    return {
        "seconds": basis + summing + solving,
        "basis": basis,
        "moments": summing,
        "solve": solving,
        "q-values": settings.shifts * shift + subsets,
        "features": int(model.offsets[-1]),
        "moments flops": frames * float(model.offsets[-1]) ** 2 / summing,
        "peak flops": 2 * 4096**3 / best_seconds(lambda: square @ other),
    }


def _declared(log: str) -> dict[str, tuple[int, int]]:
    """The megabytes and minutes that each rule asked for, from Snakemake's log."""
    jobs = re.findall(
        r"^(?:local)?(?:rule|checkpoint) (\w+):.*?resources: ([^\n]*)", log, re.M | re.S
    )
    found = {}
    for rule, resources in jobs:
        asked = [re.search(rf"\b{name}=(\d+)", resources) for name in ("mem_mb", "runtime")]
        if all(asked):
            found[rule] = (int(asked[0][1]), int(asked[1][1]))
    return found


def workflow(path: str, shifts: str, folder: str) -> dict:
    """``rescca run`` with its report, start-up included. Memory is summed over its processes.

    Each rule gets the largest memory and the longest time of its jobs, and what it declared.
    """
    config = Path(folder) / "protein.yaml"
    config.write_text(json.dumps({"ensemble": path, "shifts": int(shifts)}))
    command = [sys.executable, "-m", "rescca", "run", config, "--out", folder]
    command += ["--cores", str(available_threads())]
    start, peak = time.perf_counter(), 0.0
    rules: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            total = 0.0
            with suppress(psutil.Error):
                for process in (run, *run.children(recursive=True)):
                    memory, words = process.memory_info().rss / 1e6, process.cmdline()
                    total += memory
                    if script := re.search(r"scripts/tmp\w+\.(\w+)\.py$", "".join(words)):
                        rule = rules[script[1].removeprefix("write_")]
                        rule["MB"] = max(rule["MB"], memory)
                        rule["s"] = max(rule["s"], time.time() - process.create_time())
            peak = max(peak, total)
            time.sleep(POLL_SECONDS)
    seconds = time.perf_counter() - start
    if run.returncode:
        raise SystemExit(run.returncode)
    log = (Path(folder) / "protein" / "logs" / "snakemake.log").read_text()
    for name, (megabytes, minutes) in _declared(log).items():
        rules[name] |= {"declared MB": megabytes, "declared s": 60 * minutes}
    return {"seconds": seconds, "megabytes": peak, "rules": rules}


if __name__ == "__main__":
    serve(library, trajectory, stages, workflow)
