"""The terms of the flexible model's energy, as flat arrays that compiled code can read.

Indices are unsigned, which spares that code a test for negative ones at every look-up.
"""

from typing import NamedTuple

from rescca.support import Array


class Springs(NamedTuple):
    """½ k (d − length)² between two atoms, and ½ k |x − home|² for each atom.

    `atoms` has shape (springs, 2), `length` and `stiffness` (springs,), `home` (atoms, 3) and
    `tether` (atoms,).
    """

    atoms: Array
    length: Array
    stiffness: Array
    home: Array
    tether: Array


class Torsions(NamedTuple):
    """|w| − w₀ cos θ − w₁ sin θ, which is κ (1 − cos(θ − μ)) for the well w = κ (cos μ, sin μ).

    `atoms` has shape (torsions, 4) and `wells` (torsions, 3), with |w| last. A rotamer sets the
    wells of its residue's torsions.
    """

    atoms: Array
    wells: Array


class Contacts(NamedTuple):
    """The energy of atoms that are not bonded, by linear interpolation in d².

    Attributes
    ----------
    types, table
        Shape (atoms,), and (types, types, BINS + 2).
    residues
        Shape (residues + 1,): residue r has the atoms ``residues[r]:residues[r + 1]``.
    mobile
        Shape (residues,). Two fixed residues have no energy.
    first_excluded, excluded
        Atom i ignores its own residue and ``excluded[first_excluded[i]:first_excluded[i + 1]]``.
    """

    types: Array
    table: Array
    residues: Array
    mobile: Array
    first_excluded: Array
    excluded: Array


class Choices(NamedTuple):
    """The side chains that change rotamer, which are called sites, and their rotamers.

    Attributes
    ----------
    residue
        Shape (sites,).
    first_atom, atoms, depth
        Site s moves ``atoms[first_atom[s]:first_atom[s + 1]]``. The first `depth` chi angles turn
        an atom.
    torsions
        Shape (sites, 6): the rows of `Torsions` for phi, psi and chi1 to chi4, or −1.
    reach
        Shape (sites,): how far an atom can be from CB.
    first
        Shape (sites + 1,): site s has the rotamers ``first[s]:first[s + 1]``.
    energy, proposal
        Shape (rotamers,): a rotamer's own energy, and the probability that a move proposes it.
    chi, wells
        Shape (rotamers, 4) in radians, and (rotamers, 6, 3) in the order of `torsions`.
    """

    residue: Array
    first_atom: Array
    atoms: Array
    depth: Array
    torsions: Array
    reach: Array
    first: Array
    energy: Array
    proposal: Array
    chi: Array
    wells: Array


class Inertia(NamedTuple):
    """The mass matrix M = C Cᵀ, with C = T diag(`scale`)⁻¹ and T unit triangular.

    `entries` has shape (n, 2): the row and column of each of T's other `values`, in the order of
    elimination. `scale` has shape (atoms,), and is 0 for a fixed atom.
    """

    entries: Array
    values: Array
    scale: Array


class System(NamedTuple):
    """A model, whose state is coordinates and a rotamer per site, and the state that it starts in.

    The start is `springs.home` with the rows `rotamers` of `choices`.
    """

    springs: Springs
    torsions: Torsions
    contacts: Contacts
    choices: Choices
    inertia: Inertia
    rotamers: Array
