"""The parts of a predicted structure that its predictor does not vouch for."""

import re
from itertools import groupby
from pathlib import Path

import gemmi
import numpy as np

from rescca.formats import kind_of, open_text
from rescca.support import counted, listing

LOW_PLDDT = 70
LEAST_RISE = 0.01


def confidence_warnings(path: Path) -> list[str]:
    """A warning if a model holds pLDDT in place of B-factors, and some of it is low.

    It does if the file says so, or names no experiment and has values that do not rise from the
    backbone to the side chains, as B-factors do.
    """
    if kind_of(path) not in ("PDB", "mmCIF"):
        return []
    with open_text(path) as file:
        text = file.read()
    try:
        model = gemmi.read_structure_string(text.encode())[0]
    except (RuntimeError, ValueError, IndexError):
        return []
    residues = [(c.name, r) for c in model for r in c if r.find_atom("CA", "*") and len(r) > 1]
    values = np.array([residue.find_atom("CA", "*").b_iso for _, residue in residues])
    stated = re.search(r"(?i)plddt|^TITLE.*(alphafold|esmfold)", text, re.MULTILINE)
    measured = re.search(r"(?m)^(EXPDTA|_exptl\.method)\s+(?!.*(THEORETICAL|PREDICT))", text)
    if measured or len(set(values)) < 5 or values.max() > 100:
        return []
    if not stated and _rise([residue for _, residue in residues]) > LEAST_RISE:
        return []
    low = values * (100 if values.max() <= 1 else 1) < LOW_PLDDT
    ranges = []
    for (chain, is_low), run in groupby(zip(residues, low, strict=True), lambda x: (x[0][0], x[1])):
        numbers = [residue.seqid.num for (_, residue), _ in run]
        if is_low:
            ranges.append(f"{chain}:{numbers[0]}" + (f"-{numbers[-1]}" if numbers[1:] else ""))
    if not ranges:
        return []
    return [
        f"Low confidence: {'' if stated else 'if its B-factors are pLDDT, '}{path.name} has "
        f"{counted(int(low.sum()), 'residue')} below {LOW_PLDDT} pLDDT ({listing(ranges, 8)}). "
        "Their places are guesses, and so are their couplings. Leave them out with "
        "`select.residues`."
    ]


def _rise(residues: list[gemmi.Residue]) -> float:
    """The share by which the values of side-chain atoms exceed those of their CA atoms."""
    pairs = [
        (atom.b_iso, residue.find_atom("CA", "*").b_iso)
        for residue in residues
        for atom in residue
        if atom.b_iso and atom.name not in ("N", "CA", "C") and not atom.is_hydrogen()
    ]
    return sum(outer - alpha for outer, alpha in pairs) / (sum(alpha for _, alpha in pairs) or 1)
