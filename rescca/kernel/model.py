"""The bases of all residues: everything that is fixed before the frames are streamed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rescca.ensemble import Dihedrals, kish_size
from rescca.kernel import basis as bases
from rescca.kernel.basis import Basis, strong
from rescca.kernel.linear import fit_linear
from rescca.kernel.places import chosen_place, find_places
from rescca.kernel.von_mises import residue_kernel
from rescca.settings import Analysis
from rescca.support import Array, InputError, parallel_list
from rescca.variables import kinds_among

# LAPACK indexes a matrix with 32 bits, which ends near 46,000 features.
MOST_FEATURES = 45_000

# Work that is repeated keeps at least this many features.
LEADING = 640


@dataclass(frozen=True, eq=False)
class Model:
    """A basis for each residue, in the order of `Dihedrals.spans`, and the λ that they serve."""

    bases: tuple[Basis, ...]
    regularization: float

    @cached_property
    def offsets(self) -> Array:
        """Shape (R + 1,): residue a has the features ``offsets[a]:offsets[a + 1]`` of all D."""
        return np.cumsum([0, *(basis.size for basis in self.bases)])

    @cached_property
    def blocks(self) -> list[slice]:
        """The features of each residue."""
        return [slice(a, b) for a, b in pairwise(self.offsets)]

    @property
    def dropped_trace(self) -> float:
        """Σ f² over the eigenfunctions that were left out."""
        return float(sum(np.sum(basis.spectrum[basis.size :] ** 2) for basis in self.bases))

    @property
    def placed(self) -> list[int]:
        """The residues that have a position."""
        return [
            i for i, basis in enumerate(self.bases) if basis.linear and not basis.linear.is_ligand
        ]

    def rigid(self) -> list[Array] | None:
        """Each `Basis.rigid`, where enough residues have positions to have been superposed."""
        return [basis.rigid() for basis in self.bases] if len(self.placed) > 3 else None

    def leading(self) -> "Model":
        """The same with fewer features, for work that is repeated.

        It keeps the `strong` ones of each residue, and at least the `LEADING` strongest of all.
        """
        spectra = [basis.spectrum[: basis.size].astype(float) for basis in self.bases]
        falling = np.sort(np.concatenate(spectra))[::-1]
        cutoff = falling[LEADING] if len(falling) > LEADING else -1.0
        kept = []
        for basis, f in zip(self.bases, spectra, strict=True):
            eigenvalues = f * np.sqrt(self.regularization / np.maximum(1 - f**2, 1e-12))
            needed = basis.explicit + len(strong(eigenvalues[basis.explicit :]))
            kept.append(basis.truncated(max(needed, int(np.sum(f > cutoff)))))
        return Model(tuple(kept), self.regularization)


def automatic_regularization(kish: float) -> float:
    """λ = 10/nₖ, kept between 10⁻³ and 10⁻², so that √λ falls as n^(-1/2)."""
    return float(np.clip(10 / kish, 1e-3, 1e-2))


def fit_model(dihedrals: Dihedrals, settings: Analysis, threads: int = 1) -> Model:
    """Fit every residue's basis."""
    probabilities = dihedrals.probabilities
    kish = kish_size(probabilities)
    chosen = settings.regularization
    regularization = automatic_regularization(kish) if chosen == "auto" else float(chosen)
    dense, slack = settings.solver == "dense", bases.allowed_slack(kish)
    # The null pairs the weights with other frames, so the basis must suit those frames too.
    cover = (probabilities + 1 / len(probabilities)) / 2
    size = len(cover) if dense else bases.sample_size(regularization)
    frames, weights = bases.subsample(cover, size, settings.seed)
    sample = dihedrals.values(frames)

    def fit(label: str) -> Basis:
        kernel = residue_kernel(dihedrals, label, settings.kernel, settings.kappa)
        angles, values = len(kernel.kappa), sample[:, dihedrals.spans[label]]
        if not angles:
            none: Array = np.empty((0, 0), float if dense else bases.precision(regularization))
            basis = Basis(kernel, none, none, np.empty(0), np.empty(0))
        elif dense:
            basis = bases.exact_basis(kernel, values[:, :angles], weights, regularization)
        else:
            rng = bases.label_rng(settings.seed, label)
            basis = bases.fit_basis(kernel, values[:, :angles], weights, regularization, rng, slack)
        if not (others := dihedrals.angle_names(label)[angles:]):
            return basis
        places = None
        if label in dihedrals.pockets:
            places = chosen_place(values[:, :3], weights, dihedrals.pockets[label])
        elif "place" in kinds_among(others):
            places = find_places(values[:, :3], weights)
        return basis.with_linear(fit_linear(others, values[:, angles:], weights, places))

    fitted = parallel_list(fit, dihedrals.spans, threads, "kernels")
    model = Model(tuple(fitted if dense else bases.truncate(fitted, slack)), regularization)
    if model.offsets[-1] > MOST_FEATURES:
        raise InputError(
            dihedrals.source,
            f"these settings need {model.offsets[-1]:,} features; the limit is {MOST_FEATURES:,}",
            "Raise `regularization`, or choose fewer residues with `select`.",
        )
    return model
