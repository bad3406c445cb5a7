from dataclasses import replace

import numpy as np
import pytest

import rescca
from rescca.protein.chemistry import BEAD
from tests.report import planted


@pytest.fixture(scope="session")
def result():
    return rescca.analyze(planted.ensemble())


@pytest.fixture(scope="session")
def hostile():
    return rescca.analyze(planted.ensemble(planted.HOSTILE_CHAINS))


@pytest.fixture(scope="session")
def untested():
    return rescca.analyze(planted.ensemble(), shifts=0)


@pytest.fixture(scope="session")
def beads(result):
    """The result on a model with a bead for each backbone and side chain."""
    whole = result.dihedrals.structure
    kept = whole.take(np.isin(whole.atom_names, ["CA", "CB"]))
    structure = replace(kept, elements=np.where(kept.atom_names == "CA", "C", BEAD))
    return replace(result, dihedrals=replace(result.dihedrals, structure=structure))
