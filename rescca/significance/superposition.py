"""What the superposition adds to the products of positions.

A fit moves every atom by a rigid motion that depends on all of them. With G (K, 6) the change of
the components under the six rigid motions, it adds G Hᵀ + H Gᵀ to their products C, for an unknown
H. So it ties every atom to every other, and no data can tell that from a coupling of the same form.
"""

import numpy as np

from rescca.significance.components import Components
from rescca.support import Array

# The rounds of `quietest`. Least squares comes first, and then ever less say for large misfits.
POWERS = (0, 0.5, 0.5, 0.5, 1, 1, 1, 2, 2, 2)

# Too little freedom hides the springs of a small free molecule, and too much couples its neighbours
# in a rigid one.
FREEDOM = 1.5


def quietest(products: Array, variance: Array, rigid: Array, components: Components) -> Array:
    """C − G Hᵀ − H Gᵀ, shape (K, K): the products in the frame where the fewest pairs are coupled.

    H is fitted to the products of different residues by reweighted least squares. A pair whose
    misfit has the mean square t > 2, in units of the `variance`, counts by (2/t) to the `POWERS`.
    The `variance` has the shape (K, references).
    """
    references, row = components.references, components.row[: components.real]
    _, tops, heights = np.unique(row, return_index=True, return_counts=True)
    _, lefts, widths = np.unique(row[references], return_index=True, return_counts=True)
    g = np.linalg.qr(rigid)[0].astype(np.float32)
    theirs, given, h = g[references], products[:, references], np.zeros_like(g)
    outer = (theirs[:, :, None] * theirs[:, None]).reshape(len(theirs), -1)
    apart = components.by_component(~components.overlapping)
    precision = apart / (variance + np.float32(1e-12))

    def misfit() -> Array:
        return given - np.hstack([g, h]) @ np.hstack([h[references], theirs]).T

    for power in POWERS:
        t = np.add.reduceat(np.add.reduceat(misfit() ** 2 * precision, tops), lefts, axis=1)
        say = np.maximum(t / np.outer(2 * heights, widths), 1, dtype=np.float32) ** -power
        weights = precision * say.repeat(heights, 0).repeat(widths, 1)
        normal = (weights @ outer).reshape(-1, g.shape[1], g.shape[1]).astype(float)
        ridge = (1e-5 * np.linalg.trace(normal) + 1e-30)[:, None, None] * np.eye(g.shape[1])
        inverse = np.linalg.inv(normal + ridge)
        for _ in range(3):
            # Each row assumes that the others stay, so all go only a part of the way.
            h += 0.65 * np.matvec(inverse, (weights * misfit()) @ theirs)
    return products - np.hstack([g, h]) @ np.hstack([h, g]).T


def freed(products: Array, rigid: Array, components: Components) -> Array:
    """The (K, K) products of a molecule whose rigid motions are as large as its other motions.

    With every component scaled to a variance of 1 and Q an orthonormal basis of G, that is
    P C P + `FREEDOM` λ̄ Q Qᵀ, for P = I − Q Qᵀ. λ̄ = Σλ²/Σλ over the eigenvalues of C, which is 1 for
    independent atoms and larger for a molecule with soft modes.
    """
    end = components.offsets[components.residues]
    size = np.sqrt(products.diagonal()[:end, None] + 1e-9, dtype=float)
    fit = np.linalg.pinv(rigid[:end] / size)
    moved = (fit / size.T).astype(np.float32) @ products[:end]
    typical = np.mean(np.sum(np.square(products[:end, :end] / size / size.T), axis=1))
    inner = moved[:, :end] @ (fit / size.T).T + FREEDOM * typical * fit @ fit.T
    g, h = rigid.astype(np.float32), (rigid @ inner / 2 - moved.T).astype(np.float32)
    return products + np.hstack([g, h]) @ np.hstack([h, g]).T


def leverage(rigid: Array, components: Components) -> Array:
    """ℓ, shape (K,), such that the fit can leave a squared partial correlation of ℓᵢℓⱼ.

    Given all other residues, independent atoms are correlated by the hat matrix of the fit, whose
    entries have the mean square hᵢᵢhⱼⱼ/6.
    """
    own = rigid[: components.offsets[components.residues]]
    return np.sum(rigid @ np.linalg.pinv(own.T @ own) * rigid, axis=1) / np.sqrt(6)
