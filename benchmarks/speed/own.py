"""Measurements of rescca. Like the peers, the library is timed once imported and compiled."""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np
import pandas as pd
import psutil

import rescca
from benchmarks import synthetic
from benchmarks.speed.timing import best_seconds, serve
from rescca.kernel.model import fit_model
from rescca.kernel.moments import Stream, chunks_of
from rescca.settings.definitions import Analysis
from rescca.support.parallel import available_threads

POLL_SECONDS = 0.2


def _warm_up() -> None:
    rescca.analyze(synthetic.independent(60, 300, np.random.default_rng(0)))


def _check_tested(pairs: pd.DataFrame, shifts: str) -> None:
    if int(shifts) and pairs.direct_q.isna().all():
        raise SystemExit("The q-values were withheld, so some of their work would not be timed.")


def library(path: str, shifts: str = "0") -> dict:
    """`analyze`, on angles in memory."""
    _warm_up()
    dihedrals = rescca.load(path)

    def analyze() -> None:
        _check_tested(rescca.analyze(dihedrals, shifts=int(shifts)).pairs, shifts)

    return {"seconds": best_seconds(analyze)}


def trajectory(path: str, angles: str = "sidechain") -> dict:
    """From the trajectory to q-values."""
    _warm_up()
    topology = Path(path).with_suffix(".pdb")
    return {"seconds": best_seconds(lambda: rescca.analyze(rescca.load(path, topology, angles)))}


def study(kind: str, path: str, other: str) -> dict:
    """One call of `analyze`, `explain` or `compare`, with all angles and positions."""
    asked = {"angles": "all", "positions": "ca", "observables": {"gap": {"distance": [60, 200]}}}
    first, second = (rescca.load(x, Path(x).with_suffix(".pdb"), **asked) for x in (path, other))
    rescca.analyze(first.cut(slice(200), ["40-50"]))
    arguments = {"analyze": (), "explain": ("gap",), "compare": (second,)}[kind]
    return {"seconds": best_seconds(lambda: getattr(rescca, kind)(first, *arguments))}


def stages(path: str) -> dict:
    """The operations per second of the moments, and of a large matrix product."""
    _warm_up()
    dihedrals, threads = rescca.load(path), available_threads()
    frames = dihedrals.n_frames
    stream = Stream(dihedrals, fit_model(dihedrals, Analysis(), threads))
    seconds = best_seconds(lambda: stream.moments(chunks_of(range(frames)), threads))
    square, features = np.ones((4096, 4096), dtype=np.float32), int(stream.model.offsets[-1])
    other = square.copy()
    return {
        "seconds": seconds,
        "features": features,
        "moments flops": frames * float(features) ** 2 / seconds,
        "peak flops": 2 * 4096**3 / best_seconds(lambda: square @ other),
    }


def imports() -> dict:
    """A new process that imports the libraries that any run needs."""
    code = (
        "import numpy, scipy.linalg, pandas, matplotlib.pyplot, snakemake.cli, snakemake.workflow"
    )
    return {
        "seconds": best_seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))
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


def workflow(path: str, shifts: str, *arguments: str) -> dict:
    """``rescca run`` with its report, start-up included. Memory is summed over its processes.

    Each rule gets the most memory that the process of one of its jobs held, and what it declared.
    """
    foretold = []

    def listen(lines, spoken: list[float]) -> None:
        for line in lines:
            spoken.append(time.perf_counter())
            if minutes := re.search(rb"should take about (\d+)", line):
                foretold.append(60 * int(minutes[1]))

    with TemporaryDirectory(dir=Path(path).parent) as folder:
        config = Path(folder) / "protein.yaml"
        config.write_text(json.dumps({"ensemble": path, "shifts": int(shifts)}))
        command = [sys.executable, "-m", "rescca", "run", config, "--out", folder, *arguments]
        command += ["--cores", str(available_threads())]
        start, peak, rules = time.perf_counter(), 0.0, defaultdict(lambda: defaultdict(float))
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            spoken = [start]
            Thread(target=listen, args=(run.stderr, spoken)).start()
            while run.poll() is None:
                total = 0.0
                with suppress(psutil.Error):
                    for process in (run, *run.children(recursive=True)):
                        total += (memory := process.memory_info().rss / 1e6)
                        for file in process.open_files():
                            if job := re.search(
                                r"/logs/(?!snakemake)([a-z]+)[-\w]*\.log$", file.path
                            ):
                                rules[job[1]]["MB"] = max(rules[job[1]]["MB"], memory)
                                rules[job[1]]["s"] += POLL_SECONDS
                peak = max(peak, total)
                with suppress(psutil.TimeoutExpired):
                    run.wait(POLL_SECONDS)
        seconds = time.perf_counter() - start
        if run.returncode:
            raise SystemExit(run.returncode)
        _check_tested(pd.read_csv(Path(folder, "protein", "pairs.csv"), nrows=1), shifts)
        log = (Path(folder) / "protein" / "logs" / "snakemake.log").read_text()
    for name, (megabytes, minutes) in _declared(log).items():
        rules[name] |= {"declared MB": megabytes, "declared s": 60 * minutes}
    silence = float(np.diff([*spoken, start + seconds]).max())
    times = {"seconds": seconds, "silence": silence, "foretold": foretold}
    return times | {"megabytes": peak, "rules": rules}


if __name__ == "__main__":
    serve(library, trajectory, study, stages, imports, workflow)
