"""Takes a file's `Atoms` and one conformation; gives labelled residues and a `Structure`."""

from rescca.protein.alignment import align_residues
from rescca.protein.bonds import LONGEST_PEPTIDE_BOND, LONGEST_TRACE_STEP
from rescca.protein.chemistry import (
    BEAD,
    C_CAPS,
    CHI_ATOMS,
    LIPIDS,
    MAIN_CHAIN,
    N_CAPS,
    SALT,
    is_nucleotide,
    is_variant,
    parent_name,
    side_chain_charge,
)
from rescca.protein.distances import side_chain_distances
from rescca.protein.export import as_gemmi, pdb_text
from rescca.protein.geometry import RigidMotion, bond_dihedral, dihedral, dot, rigid_core, superpose
from rescca.protein.labels import unused_chain_names
from rescca.protein.neighbours import gaps_to, in_chains, partners, touching
from rescca.protein.reference import lent_structure, read_aligned, renumber
from rescca.protein.selection import (
    as_ranges,
    describe_chains,
    find_members,
    item_members,
    select_labels,
    select_members,
)
from rescca.protein.structure import ANGLE_NAMES, HeavyAtoms, Residue, Structure
from rescca.protein.structure_files import atoms_of, read_structure, structure_of
from rescca.protein.topology import (
    Topology,
    absent_ligands,
    find_topology,
    match_atoms,
    substitutions,
)
