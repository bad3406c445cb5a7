"""The motions that residues share: a canonical correlation among all of them at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.ndimage import uniform_filter1d
from scipy.sparse.linalg import eigsh
from scipy.special import comb

from rescca.ensemble import Dihedrals, replica_of
from rescca.kernel import Basis, FeatureMap, Stream
from rescca.significance import FEWEST_TRANSITIONS, Sample, fit_units, passages, two_states
from rescca.support import Array

# States are sought along this many modes, if they have this share of the first one's eigenvalue.
MOST_MODES, WEAKEST_MODE = 6, 0.15

# Slow motions are read from running means over this share of the frames.
SLOW_WINDOW = 0.005

# Slow motions are concerted if chance would give fewer groups than this that are as well timed,
# and if their correlations are within this of 1.
COINCIDENCES, WIDEST = 0.02, 0.1


class Modes(NamedTuple):
    """m modes, each a sum of one function of each residue. The first two are the leading ones.

    Attributes
    ----------
    parts, variables
        By label: a residue's m functions, and the names of what they take.
    loadings
        Shape (parts, m): each residue's share of each mode.
    strengths
        Shape (m,): the variance that sharing adds to a mode, or 0 for one too weak to count.
    """

    parts: dict[str, Basis]
    variables: dict[str, tuple[str, ...]]
    loadings: Array
    strengths: Array

    def part(self, dihedrals: Dihedrals, label: str, rows: slice | Array) -> Array:
        """Shape (rows, m): what one residue adds to the modes."""
        basis, values = self.parts[label], dihedrals.values(rows, label)
        out = np.empty((basis.size, len(values)), basis.projection.dtype)
        FeatureMap(basis).fill(values, out)
        return out.T


def concerted_groups(series: Array, owner: Array, bounds: Array) -> list[Array]:
    """The groups of (K, n) components that switch too seldom to be tested, but at the same times.

    Each is cut into two states. Two of them differ by ε = 1 − |correlation|, which is about the
    chance that one jump falls so close to another. Among L slow components, chance gives about
    C(L, g) g ε^(g − 1) groups of g, with ε² for two jumps or more. `owner` (K,) holds the residue
    of each, and `bounds` those of the replicas.
    """
    frames = series.shape[1]
    replica, slow, sides = replica_of(bounds, np.arange(frames)), {}, []
    for index, values in enumerate(series):
        values = uniform_filter1d(values, int(SLOW_WINDOW * frames) | 1)
        middle, gap, _ = two_states(values)
        if 0 < (jumps := passages(values, replica, middle, gap)[0]) < FEWEST_TRANSITIONS:
            slow[index] = min(jumps, 2)
            sides.append(values > middle)
    if len(slow) < 2:
        return []
    indices, groups = np.array(list(slow)), []
    apart = 1 - np.abs(np.corrcoef(sides))[np.triu_indices(len(slow), 1)]
    nodes = [to_tree(linkage(apart.clip(2 / frames), "complete"))]
    while nodes:
        if (node := nodes.pop()).is_leaf():
            continue
        members = indices[node.pre_order()]
        size, jumps = len(set(owner[members])), min(slow[i] for i in members)
        chance = comb(len(slow), size) * size * node.dist ** (jumps * (size - 1))
        if node.dist < WIDEST and chance < COINCIDENCES:
            groups.append(members)
        else:
            nodes += [node.left, node.right]
    return groups


def shared_modes(stream: Stream, sample: Sample, linked: Array, site: Array, threads: int) -> Modes:
    """The leading eigenvectors of the covariance C of all residues' whitened components.

    C is 0 within a residue, and between residues that are neither `linked` (R, R) nor in one of
    the `concerted_groups`. Each such group adds a mode of its own. Only links and groups that
    reach into the `site` (R,) count.
    """
    labels, p = list(stream.dihedrals.spans), (sample.p / sample.p.sum()).astype(np.float32)
    units = fit_units(stream, sample, [[i] for i in range(len(labels))], threads)
    owner = np.repeat(np.arange(len(units)), [len(unit.memory) for unit in units])
    series = np.empty((len(owner), len(p)), np.float32)
    for index, unit in enumerate(units):
        series[owner == index] = unit.at(stream, sample.frames)
    means = series @ p
    groups = [g for g in concerted_groups(series, owner, sample.bounds) if site[owner[g]].any()]
    groups = sorted(groups, key=len, reverse=True)[:MOST_MODES]
    kept = (linked & (site | site[:, None]))[np.ix_(owner, owner)]
    for group in groups:
        kept[np.ix_(group, group)] = owner[group] != owner[group, None]
    if not kept.any():
        return Modes({}, {}, np.empty((0, 2)), np.zeros(2))
    series -= means[:, None]
    series *= np.sqrt(p)
    shared = np.pad(series @ series.T * kept, (0, 1))
    start = np.random.default_rng(0).random(len(shared))
    values, vectors = eigsh(shared, min(MOST_MODES, len(owner)), which="LA", v0=start)
    strong = values[::-1] > WEAKEST_MODE * values.max()
    vectors = vectors[:-1, ::-1][:, : max(strong.sum(), 2)]
    strengths = (values[::-1] * strong)[: vectors.shape[1]]
    for group in groups:
        own = np.zeros(len(owner))
        values, turns = np.linalg.eigh(shared[np.ix_(group, group)])
        own[group] = turns[:, -1]
        vectors, strengths = np.column_stack([vectors, own]), np.append(strengths, values[-1])
    parts, loadings = {}, []
    for index, (unit, basis) in enumerate(zip(units, stream.model.bases, strict=True)):
        if (loading := np.sum(vectors[owner == index] ** 2, axis=0)).max() > 1e-2 / len(units):
            own = vectors[owner == index].astype(basis.projection.dtype)
            part = basis.combined(unit.transform.T @ own, np.zeros(basis.size))
            parts[labels[index]] = replace(part, mean=part.mean + means[owner == index] @ own)
            loadings.append(loading)
    names = {label: stream.dihedrals.angle_names(label) for label in parts}
    return Modes(parts, names, np.array(loadings), strengths)
