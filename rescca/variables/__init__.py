"""Takes coordinates; gives what describes each residue: angles, a position, or a ligand's pose.

A new kind of variable is declared in `kinds` and measured in `geometry`. `kernel.linear` gives it
features, unless it is an angle.
"""

from rescca.variables.assemblies import alpha_carbons, check_chains
from rescca.variables.geometry import Geometry, Pocket, asks_geometry
from rescca.variables.kinds import (
    POSITION,
    SYMMETRIC_ACIDS,
    SYMMETRIC_RINGS,
    VARIABLES,
    Variable,
    as_degrees,
    check_values,
    kinds_among,
    staggered_well,
    standard_order,
    variable_of,
    variables_of,
)
from rescca.variables.ligands import names_asked
from rescca.variables.torsions import (
    LONGEST_BOND,
    NOT_SELECTED,
    TorsionAtoms,
    bond_vectors,
    find_torsions,
)
from rescca.variables.whole import MAKE_WHOLE, MOST_MISFIT, SURVEY_FRAMES, Imaging
