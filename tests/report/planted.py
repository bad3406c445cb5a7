"""A small protein of three chains with awkward numbers, and couplings that are known."""

from dataclasses import replace

import numpy as np

import rescca
from benchmarks.shared import ROOT
from benchmarks.synthetic import copying, hopping, in_wells
from rescca import Dihedrals
from rescca.protein.structure import Residue, Structure

FRAMES = 1500
PLACES = [
    *(("A", number, "") for number in range(-2, 4)),
    *(("H", 81, ""), ("H", 82, ""), ("H", 82, "A"), ("H", 82, "B"), ("H", 83, "")),
    *(("L", number, "") for number in range(-2, 4)),
]

# By position. The residues of EXCURSION leave their wells once, together.
ROUTE = (0, 8, 14, 10)
TWO_ANGLES = (1, 7)
EXCURSION = (4, 16)

NETWORK = {
    "pathways": {"gate": {"from": "A:-2", "to": "H:83"}, "closed": {"from": "A:-1", "to": "H:83"}}
}
SITES = {"heavy chain": ["H:82A-82B"], "start": ["A:-2"]}

MARKUP = "</script><img src=x onerror=console.error(1)>"
FORMULA = "=SUM(1,2)"
QUOTES = "\"'; print('RAN') #\\"
HOSTILE_CHAINS = {"A": MARKUP, "H": FORMULA, "L": QUOTES}


def structure(chains=None):
    """The start of ubiquitin under other names. `chains` renames A, H and L."""
    whole = rescca.load(ROOT / "data" / "ubiquitin-1ubi" / "1ubi.pdb").structure
    residues = [
        Residue((chains or {}).get(chain, chain), own.name, number, code)
        for own, (chain, number, code) in zip(whole.residues, PLACES, strict=False)
    ]
    atoms = whole.atom_residue < len(residues)
    return Structure(
        tuple(residues),
        whole.parents[: len(residues)],
        whole.atom_residue[atoms],
        whole.atom_names[atoms],
        whole.elements[atoms],
        whole.xyz[:, atoms],
    )


def ensemble(chains=None, seed=0, changed=False):
    """Angles for `structure`. If `changed`, ROUTE loses its first link and residue 2 moves."""
    rng = np.random.default_rng(seed)
    even = [1 / 3] * 3
    wells = [hopping(FRAMES, 1, rng, even)[:, None] for _ in PLACES]
    for step, share in enumerate((0.8 * (not changed), 0.6, 0.5)):
        wells[ROUTE[step + 1]] = copying(wells[ROUTE[step]][:, 0], share, rng)[:, None]
    wells[TWO_ANGLES[0]] = rng.integers(0, 2, (FRAMES, 2))
    wells[TWO_ANGLES[1]] = wells[TWO_ANGLES[0]].sum(axis=1, keepdims=True) % 2
    for position in EXCURSION:
        wells[position] = (np.abs(np.arange(FRAMES) - 600) < 150).astype(int)[:, None]
    if changed:
        wells[2] = hopping(FRAMES, 1, rng, [0.9, 0.05, 0.05])[:, None]
    built = structure(chains)
    columns = [
        f"{residue.label}:chi{angle + 1}"
        for residue, own in zip(built.residues, wells, strict=True)
        for angle in range(own.shape[1])
    ]
    return Dihedrals(in_wells(np.hstack(wells), rng), tuple(columns), structure=built)


def without_structure(result):
    """The result as an angle table would give it."""
    dihedrals = replace(result.dihedrals, structure=None)
    return replace(result, dihedrals=dihedrals, pairs=result.pairs.assign(distance=np.nan))


def labels_at(result, positions):
    return [result.direct.index[position] for position in positions]
