"""`rescca init` and `rescca run` on every reference ensemble, with only its files named.

python -m benchmarks.reference_ensembles

Ensembles that come with energies run again with the weights that `init` offers. The two formats
of a PDB entry are compared.
"""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.shared import OUTPUT, shared_data
from rescca.cli.init import write_config

ENSEMBLES = {
    "adk-charmm": "adk-charmm/*",
    "adk-gromacs": "adk-gromacs-pbc/*",
    "ctl9": "ctl9-ensemble/*",
    "erbin": "erbin-pdz-backrub/*",
    "fabi": "fabi-amber/*",
    "hyaluronidase": "hyaluronidase-rosetta/*",
    "psi-domain": "psi-domain-md/*",
    "villin": "villin-openmm/*",
    "1crr": "hras/1crr.cif.gz",
    "1d3z": "ubiquitin-1d3z/*",
    "1l2y-pdb": "trp-cage-1l2y/*.pdb.gz",
    "1l2y-cif": "trp-cage-1l2y/*.cif.gz",
    "2k39-pdb": "ubiquitin-2k39/*.pdb.gz",
    "2k39-cif": "ubiquitin-2k39/*.cif.gz",
}
FOLDER = OUTPUT / "reference-ensembles"


def write_configs(reference: Path) -> list[Path]:
    configs = []
    for name, pattern in ENSEMBLES.items():
        config = FOLDER / f"{name}.yaml"
        config.unlink(missing_ok=True)
        write_config(sorted(reference.glob(pattern)), None, config)
        configs.append(config)
        text = config.read_text("utf-8")
        if offer := re.search(r"# weights:\n(#   .*\n)+", text):
            configs.append(config.with_stem(f"{name}-weighted"))
            configs[-1].write_text(text + re.sub("(?m)^# ", "", offer[0]), "utf-8")
    return configs


def main() -> None:
    configs, results = write_configs(shared_data() / "reference"), FOLDER / "results"
    command = [sys.executable, "-m", "rescca", "run", *configs, "--out", results, "--cores", "1"]
    subprocess.run(command, check=True)
    pairs = {config.stem: pd.read_csv(results / config.stem / "pairs.csv") for config in configs}
    for name, table in pairs.items():
        scored = table[["dependence", "direct"]].notna().all(axis=1).sum()
        print(f"{name:24}{scored:7,} of {len(table):7,} pairs have both scores")
    for entry in ("1l2y", "2k39"):
        same = pairs[f"{entry}-pdb"].equals(pairs[f"{entry}-cif"])
        print(f"{entry}: PDB and mmCIF give {'the same' if same else 'DIFFERENT'} pairs.csv")


if __name__ == "__main__":
    main()
