"""The kernel of one residue (Soltan Ghoraie, Burkowski and Zhu, Bioinformatics 31, i124, 2015)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rescca.ensemble import Dihedrals
from rescca.protein import ANGLE_NAMES
from rescca.settings import KernelName
from rescca.support import Array, jit

compiled = partial(jit, fastmath=True, error_model="numpy")


@compiled
def _exp(x: float) -> float:
    """eˣ = (e^(x/256))²⁵⁶ for −400 ≤ x ≤ 0, within 10⁻¹³. Unlike the library's, it vectorises."""
    y = x / 256
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y / 720)))))
    for _ in range(8):
        value *= value
    return value


@compiled
def add_kernel(
    left: Array, right: Array, kappa: Array, shares: Array, sign: float, out: Array
) -> None:
    """out ← K + sign · out, for K = shares[0] ∏ kₜ + shares[1] Σ kₜ + shares[2] Σ cos Δₜ.

    `left` and `right` come from `Kernel.embed`, and `out` has shape (n left, n right).
    """
    n = right.shape[2]
    product, total = np.empty(n), np.empty(n)
    for i in range(len(out)):
        for j in range(n):
            product[j], total[j] = shares[0], 0.0
        single, linear = shares[1], shares[2]
        for t in range(len(kappa)):
            cos, sin, concentration = right[0, t], right[1, t], kappa[t]
            c, s = left[0, t, i], left[1, t, i]
            for j in range(n):
                cosine = c * cos[j] + s * sin[j]
                value = _exp(concentration * (cosine - 1))
                product[j] *= value
                total[j] += single * value + linear * cosine
        for j in range(n):
            out[i, j] = product[j] + total[j] + sign * out[i, j]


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
        """(n, p) angles in degrees to the (2, p, n) cosines and sines of the folded angles."""
        radians = (np.asarray(degrees).T * np.radians(self.folds)[:, None]).astype(dtype)
        return np.array([np.cos(radians), np.sin(radians)], np.float64, order="C")

    def __call__(self, x: Array, y: Array) -> Array:
        """The kernel matrix, shape (n, m), between (n, p) and (m, p) angles in degrees."""
        out, kappa = np.zeros((len(x), len(y))), np.array(self.kappa, np.float64)
        add_kernel(self.embed(x), self.embed(y), kappa, np.array(self.shares), 1.0, out)
        return out

    def factor(self, t: int) -> "Kernel":
        """The kernel of angle t alone: kₜ, or the linear kernel's cosine."""
        name: KernelName = "linear" if self.name == "linear" else "joint"
        return Kernel(name, self.kappa[t : t + 1], self.folds[t : t + 1])


def angle_folds(dihedrals: Dihedrals, label: str) -> tuple[int, ...]:
    """For each angle of a residue, 2 if a turn of 180° gives the same conformation, else 1."""
    return tuple(variable.fold for variable in dihedrals.variables(label))


def residue_kernel(
    dihedrals: Dihedrals, label: str, name: KernelName, kappa: Sequence[float]
) -> Kernel:
    """The kernel of one residue's angles. `kappa` is for chi1 to chi4.

    A folded angle takes κ/4, which keeps the kernel's width in degrees.
    """
    variables = [variable for variable in dihedrals.variables(label) if variable.kind == "angle"]
    chosen = dict(zip(ANGLE_NAMES[2:], kappa, strict=False))
    by_angle = {v.name: round(float(np.radians(v.width)) ** -2, 9) for v in variables} | chosen
    folded = tuple(by_angle[v.name] / v.fold**2 for v in variables)
    return Kernel(name, folded, tuple(v.fold for v in variables))


def centred_gram(
    kernel: Callable[[Array, Array], Array], degrees: Array, probabilities: Array
) -> Array:
    """The weighted kernel matrix K̃ = P K P, shape (n, n).

    K(i, j) = wᵢ wⱼ k(xᵢ, xⱼ) with wᵢ² = pᵢ and Σ pᵢ = 1, and P = I − w wᵀ. The usual
    I − 11ᵀ/n would leave w itself in every residue's span, and make all pairs look dependent.
    """
    weights = np.sqrt(probabilities)
    gram = kernel(degrees, degrees)
    means = gram @ probabilities
    gram += probabilities @ means - means[:, None] - means
    return gram * weights[:, None] * weights
