"""The kernel of one residue (Soltan Ghoraie, Burkowski and Zhu, Bioinformatics 31, i124, 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rescca.arrays import Array
from rescca.config.settings import KernelName
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.protein.chemistry import is_variant
from rescca.ensemble.protein.residue import Residue

BACKBONE_KAPPA = 8.0

# End groups that a turn of 180° maps onto themselves. An acid is so only while it is charged.
SYMMETRIC_RINGS = {"PHE": "chi2", "TYR": "chi2"}
SYMMETRIC_ACIDS = {"ASP": "chi2", "GLU": "chi3"}


@dataclass(frozen=True)
class Kernel:
    """A kernel on the p angles of one residue.

    With kₜ = exp(κₜ (cos mₜΔₜ − 1)), ``joint`` is ∏ kₜ and ``joint+single`` is ∏ kₜ + Σ kₜ.
    ``linear`` is Σ cos mₜΔₜ, the inner product of (cos, sin).

    Attributes
    ----------
    kappa
        κₜ for each angle, already divided by mₜ².
    folds
        mₜ for each angle: 2 for a symmetric end group, otherwise 1.
    """

    name: KernelName
    kappa: tuple[float, ...]
    folds: tuple[int, ...]

    @property
    def shares(self) -> tuple[float, float, float]:
        """The coefficients of ∏ kₜ, Σ kₜ and Σ cos mₜΔₜ."""
        name = self.name
        return float(name != "linear"), float(name == "joint+single"), float(name == "linear")

    @property
    def diagonal(self) -> float:
        """k(x, x), which is the same for every x."""
        product, single, linear = self.shares
        return product + (single + linear) * len(self.kappa)

    def embed(self, degrees: Array, dtype: type = np.float64) -> Array:
        """(n, p) angles in degrees to the (p, n, 2) cosines and sines of the folded angles."""
        scale = np.radians(self.folds)[:, None]
        radians = (np.asarray(degrees).T * scale).astype(dtype)
        return np.stack([np.cos(radians), np.sin(radians)], axis=-1)

    def factors(self, x: Array, y: Array) -> Array:
        """The single-angle kernels kₜ, shape (p, n, m), between two results of `embed`."""
        if self.name == "linear":
            return x @ y.transpose(0, 2, 1)
        kappa = np.asarray(self.kappa, dtype=x.dtype)[:, None, None]
        values = x @ (kappa * y).transpose(0, 2, 1)
        values -= kappa
        return np.exp(values, out=values)

    def __call__(self, x: Array, y: Array) -> Array:
        """The kernel matrix, shape (n, m), between (n, p) and (m, p) angles in degrees."""
        factors = self.factors(self.embed(x), self.embed(y))
        if self.name == "linear":
            return factors.sum(axis=0)
        values = factors.prod(axis=0)
        if self.name == "joint+single":
            for factor in factors:
                values += factor
        return values


def angle_folds(dihedrals: Dihedrals, label: str) -> tuple[int, ...]:
    """For each angle of a residue, 2 if a turn of 180° gives the same conformation, else 1."""
    parent = dihedrals.parents[label]
    symmetric = SYMMETRIC_RINGS.get(parent)
    if label not in dihedrals.protonated and not is_variant(Residue.parse(label).name):
        symmetric = symmetric or SYMMETRIC_ACIDS.get(parent)
    return tuple(2 if angle == symmetric else 1 for angle in dihedrals.angle_names(label))


def residue_kernel(
    dihedrals: Dihedrals, label: str, name: KernelName, kappa: Sequence[float]
) -> Kernel:
    """The kernel of one residue. `kappa` is for chi1 to chi4.

    A folded angle takes κ/4, which keeps the kernel's width in degrees.
    """
    by_angle = {"phi": BACKBONE_KAPPA, "psi": BACKBONE_KAPPA}
    by_angle |= {f"chi{index}": value for index, value in enumerate(kappa, start=1)}
    folds = angle_folds(dihedrals, label)
    angles = dihedrals.angle_names(label)
    return Kernel(
        name, tuple(by_angle[a] / m**2 for a, m in zip(angles, folds, strict=True)), folds
    )


def centred_gram(kernel: Kernel, degrees: Array, probabilities: Array) -> Array:
    """The weighted kernel matrix K̃ = P K P, shape (n, n).

    K(i, j) = wᵢ wⱼ k(xᵢ, xⱼ) with wᵢ² = pᵢ and Σ pᵢ = 1, and P = I − w wᵀ. The usual
    I − 11ᵀ/n would leave w itself in every residue's span, and make all pairs look dependent.
    """
    weights = np.sqrt(probabilities)
    gram = kernel(degrees, degrees)
    means = gram @ probabilities
    gram += probabilities @ means - means[:, None] - means
    return gram * weights[:, None] * weights
