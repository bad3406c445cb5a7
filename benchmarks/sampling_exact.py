"""The samplers against exact answers on ubiquitin: ``python -m benchmarks.sampling_exact``."""

from itertools import combinations

import numpy as np
from scipy import optimize, sparse

from benchmarks.shared import ROOT
from rescca.sampling.fixed import protocols
from rescca.sampling.fixed.blocks import grow_blocks
from rescca.sampling.fixed.tables import EnergyTables, tabulate
from rescca.sampling.plan import make_plan
from rescca.sampling.rotamers.sites import make_sites
from rescca.settings.definitions import Sampling

# Neighbours in the hydrophobic core and around it, by residue number.
CLUSTER = (3, 5, 13, 15, 26, 30, 43, 67, 69)
CLAMPS = 50


def ubiquitin(numbers: tuple[int, ...] | None = None) -> EnergyTables:
    """The model in which the residues `numbers` move, or all do."""
    plan = make_plan(ROOT / "data/ubiquitin-1ubi/1ubi.pdb")
    residues = plan.structure.residues
    moving = [i for i in plan.moving if numbers is None or residues[i].number in numbers]
    return tabulate(plan.structure, make_sites(plan.structure, moving))[1]


def population_error(sample: np.ndarray, states: np.ndarray, probabilities: np.ndarray) -> float:
    """The largest error in the joint population of two rotamers, over all pairs of sites."""
    size, errors = int(states.max()) + 1, []
    for pair in map(list, combinations(range(states.shape[1]), 2)):
        exact = np.bincount(states[:, pair] @ [size, 1], probabilities, size**2)
        found = np.bincount(sample[:, pair] @ [size, 1], minlength=size**2) / len(sample)
        errors.append(np.abs(found - exact).max())
    return max(errors)


def exact_minimum(model: EnergyTables, single: np.ndarray) -> np.ndarray:
    """The best state, by integer programming with a variable per rotamer and per rotamer pair."""
    sizes, variables = model.sizes, sparse.eye_array(len(single), format="csr")
    of_site = [variables[a:b] for a, b in zip(model.first[:-1], model.first[1:], strict=True)]
    costs, margins, ends = [single], [], []
    for i, j, at in zip(model.owner, model.neighbour, model.table, strict=True):
        if i < j:
            m, n = sizes[i], sizes[j]
            costs.append(model.pair[at : at + m * n])
            sums = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
            margins.append(sparse.csr_array(sums))
            ends += [of_site[i], of_site[j]]
    one_each = sparse.block_diag([sparse.csr_array(np.ones((1, size))) for size in sizes])
    matrix = sparse.block_array(
        [[one_each, None], [-sparse.vstack(ends), sparse.block_diag(margins)]]
    )
    totals = np.arange(matrix.shape[0]) < len(sizes)
    solved = optimize.milp(
        np.concatenate(costs),
        constraints=optimize.LinearConstraint(matrix, totals, totals),
        integrality=np.arange(matrix.shape[1]) < len(single),
        options={"mip_rel_gap": 0.0},
    )
    return np.array([x.argmax() for x in np.split(solved.x[: len(single)], model.first[1:-1])])


def main() -> None:
    small = ubiquitin(CLUSTER)
    states = np.indices(small.sizes).reshape(len(CLUSTER), -1).T
    energies = small.energies(states)
    print(f"{len(CLUSTER)} core side chains, {len(states):,} states")
    for temperature in (1.0, 3.0):
        exact = np.exp((energies.min() - energies) / temperature)
        sample = protocols.gibbs(small, (3500,) * 4, temperature)
        error = population_error(sample, states, exact / exact.sum())
        print(f"  gibbs at temperature {temperature}: largest population error {error:.4f}")
    excess = small.energies(protocols.pack(small)[None])[0] - energies.min()
    print(f"  packer: {excess:.4f} kT above the minimum")

    whole, rng = ubiquitin(), np.random.default_rng(0)
    both = whole.energies(np.array([protocols.pack(whole), exact_minimum(whole, whole.single)]))
    print(f"All {len(whole.sizes)} side chains, against integer programming")
    print(f"  packer: {both[0] - both[1]:.4f} kT above the minimum")
    blocks, found, best = grow_blocks(whole, rng), [], []
    for _ in range(CLAMPS):
        single = protocols.clamped(whole, Sampling.fixed_fraction, rng)
        found.append(protocols.Walker(whole, blocks, single, rng).minimise())
        best.append(exact_minimum(whole, single))
    excesses = whole.energies(np.array(found)) - whole.energies(np.array(best))
    print(
        f"  {CLAMPS} clamp conformations: {(excesses < 1e-4).sum()} at the minimum, on average "
        f"{excesses.mean():.3f} kT above, with {np.equal(found, best).mean():.1%} of its rotamers"
    )


if __name__ == "__main__":
    main()
