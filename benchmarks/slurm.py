"""A scattered study on a real single-node Slurm, with one job killed, against a local run.

python -m benchmarks.slurm

It needs root, Debian's slurmctld, slurmd, slurm-client and munge, and the extra ``slurm``. The
daemons live in a temporary folder, listen on loopback alone, and stop at the end.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.shared import ROOT

SETTINGS = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket={folder}/socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
"""
STUDY = """ensemble: trp-cage.xtc
topology: trp-cage.pdb
weights: {scheme: bias, file: bias.csv, unit: kT}
compare: {packed: packed.yaml}
"""
ON_SLURM = (
    "--slurm --jobs 2 --max-threads 1 --scatter-frames 2500 --default-resources "
    "slurm_partition=main --slurm-status-command squeue --seconds-between-status-checks 2 "
    "--slurm-init-seconds-before-status-checks 2"
)


@contextmanager
def cluster(folder: Path) -> Iterator[None]:
    """Run the three daemons, and point this process and its children at them."""
    host, settings = socket.gethostname().partition(".")[0], folder / "slurm.conf"
    if not socket.gethostbyname(host).startswith("127."):
        raise SystemExit(f"Slurm would listen on the address of {host}, which is not loopback.")
    (folder / "spool").mkdir(parents=True)
    settings.write_text(SETTINGS.format(host=host, folder=folder))
    # Snakemake's job steps drop SLURM_CONF before they call srun.
    wrapper = f'#!/bin/sh\nSLURM_CONF={settings} exec {shutil.which("srun")} "$@"\n'
    (folder / "srun").write_text(wrapper)
    (folder / "srun").chmod(0o755)
    os.environ.update(SLURM_CONF=str(settings), PATH=f"{folder}:{os.environ['PATH']}")
    subprocess.run(["mungekey", "-c", "-k", folder / "key-file"], check=True)
    files = (
        f"--{name}={folder / name}" for name in ("socket", "key-file", "pid-file", "seed-file")
    )
    daemons = []
    try:
        for command in (["munged", "-F", *files], ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemons.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            time.sleep(2)
        yield
    finally:
        subprocess.run(["scancel", "--partition=main"], check=False)
        for daemon in daemons[::-1]:
            daemon.terminate()
            daemon.wait()


def running(rule: str) -> list[str]:
    """The numbers of the running jobs of a rule, which the plugin names in their comments."""
    command = ["squeue", "--noheader", "--states=RUNNING", "--format=%i %k"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.split()[0] for line in lines if f"rule_{rule}" in line]


def main() -> None:
    """Print what the killed run says, what its repeat does, and how far the tables differ."""
    with TemporaryDirectory() as scratch:
        (home := Path(scratch)).chmod(0o755)
        shutil.copytree(ROOT / "data/trp-cage-md", home, dirs_exist_ok=True)
        bias = pd.DataFrame({"bias": np.random.default_rng(0).normal(0, 0.5, 4999)})
        bias.to_csv(home / "bias.csv", index=False)
        (home / "cage.yaml").write_text(STUDY)
        (home / "packed.yaml").write_text(
            "structure: trp-cage.pdb\nsampling: {conformations: 2000}"
        )
        run = [sys.executable, "-m", "rescca", "run", "cage.yaml"]
        subprocess.run([*run, "--out", "local"], cwd=home, check=True, capture_output=True)
        log = home / "results/cage/logs/snakemake.log"
        with cluster(home / "slurm"):
            for kill in (True, False):
                start, killed = time.monotonic(), None
                with subprocess.Popen([*run, *ON_SLURM.split()], cwd=home) as process:
                    while kill and not killed and process.poll() is None:
                        for killed in running("resample")[:1]:
                            subprocess.run(["scancel", killed], check=True)
                        time.sleep(0.5)
                jobs = log.read_text().count("has been submitted")
                print(f"Killed: {killed}. Exit status {process.returncode}, {jobs} jobs submitted.")
                print(f"{time.monotonic() - start:.0f} s", flush=True)
                if bool(process.returncode) != kill:
                    raise SystemExit(log.read_text()[-4000:])
        for name in ("pairs.csv", "compare/packed/pairs.csv"):
            keys = ["residue_a", "residue_b"]
            here, there = (
                pd.read_csv(home / at / "cage" / name, index_col=keys).select_dtypes("number")
                for at in ("local", "results")
            )
            print(f"{name}: the largest difference is {(here - there).abs().max().max():.1e}")


if __name__ == "__main__":
    main()
