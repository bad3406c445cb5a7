"""The outcome of an analysis."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from rescca.analysis.evidence.significance import SUPPORTED_Q as SUPPORTED_Q
from rescca.analysis.scores.canonical import Canonical, CanonicalSample
from rescca.analysis.scores.dense import DualSolution, check_dense_size, kernel_cca
from rescca.analysis.scores.solving import SCORES
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.dihedrals import Dihedrals
from rescca.errors import InputError
from rescca.kernel.model import Model
from rescca.kernel.moments import Stream
from rescca.kernel.von_mises import centred_gram

_TABLES = (*SCORES, "pairs", "residues", "convergence", "agreement", "site_pairs")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Scores, evidence and sampling checks. ``docs/outputs.md`` describes each column.

    Attributes
    ----------
    dependence, direct
        Symmetric matrices with a diagonal of 1, labelled by residue.
    pairs
        A row per pair, strongest direct coupling first.
    residues
        A row per residue, with the reason for any that was left out.
    convergence
        How the scores of the first frames agree with the final ones.
    agreement
        How the scores agree between halves, and between replicas.
    settings
        The analysis keywords, with ``auto`` resolved.
    summary
        ``conformations``, ``replicas``, ``residues``, ``kish_size`` and ``effective_samples`` (the
        median over residues).
    warnings
        What limits the result, each with what to do about it.
    sites
        For each site, a row per residue outside it.
    site_pairs
        A row per pair of sites.
    site_members
        The analysed residues of each site.
    """

    dependence: pd.DataFrame
    direct: pd.DataFrame
    pairs: pd.DataFrame
    residues: pd.DataFrame
    convergence: pd.DataFrame
    agreement: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]
    sites: dict[str, pd.DataFrame] = field(default_factory=dict, kw_only=True)
    site_pairs: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    site_members: dict[str, list[str]] = field(default_factory=dict, kw_only=True)
    cross_correlation: pd.DataFrame | None = field(default=None, kw_only=True)
    order_parameters: pd.DataFrame | None = field(default=None, kw_only=True)
    rotamers: pd.DataFrame | None = field(default=None, kw_only=True)
    dihedrals: Dihedrals = field(kw_only=True)
    probabilities: Array = field(kw_only=True)
    model: Model = field(kw_only=True)

    def __repr__(self) -> str:
        return (
            f"<Result: {len(self.direct)} residues, {self.dihedrals.n_frames} conformations, "
            f"{len(self.warnings)} warnings>"
        )

    def _position(self, label: str) -> int:
        if label not in self.direct.index:
            raise InputError(None, f"{label!r} was not analysed", "Use a label of `direct.index`.")
        return int(self.direct.index.get_loc(label))

    @cached_property
    def _sample(self) -> CanonicalSample:
        arranged = arrange(self.dihedrals, self.probabilities)
        stream = Stream(arranged.dihedrals, arranged.probabilities, self.model)
        return CanonicalSample(stream, self.settings["seed"])

    def canonical(self, first: str, second: str) -> Canonical:
        """The most correlated functions of two residues' angles."""
        return self._sample.functions(self._position(first), self._position(second))

    def dual(self, first: str, second: str) -> DualSolution:
        """ρ, α and θ of two residues by the dense formula, for up to a few thousand frames."""
        check_dense_size(self.dihedrals, residues=2)
        grams = [
            centred_gram(
                self.model.bases[self._position(label)].gram,
                self.dihedrals.degrees[:, self.dihedrals.spans[label]],
                self.probabilities,
            )
            for label in (first, second)
        ]
        return kernel_cca(grams[0], grams[1], self.model.regularization)

    def _save(self, path: str | Path) -> None:
        """Write the tables and facts for the workflow's later stages."""
        arrays, types = {}, {}
        tables = {name: getattr(self, name) for name in _TABLES}
        for name, table in (
            tables | {f"site{i}-": t for i, t in enumerate(self.sites.values())}
        ).items():
            types[name] = [[column, str(dtype)] for column, dtype in table.dtypes.items()]
            for index, (_, column) in enumerate(table.items()):
                numeric = pd.api.types.is_numeric_dtype(column)
                values = (
                    column.to_numpy(float, na_value=np.nan) if numeric else column.to_numpy(str)
                )
                arrays[f"{name}{index}"] = values
        facts = {"settings": self.settings, "summary": self.summary, "warnings": self.warnings}
        write_archive(path, facts | {"types": types, "site_members": self.site_members}, arrays)

    @classmethod
    def _open(
        cls, path: str | Path, dihedrals: Dihedrals, probabilities: Array, model: Model
    ) -> Self:
        """Read what `_save` wrote."""
        facts, arrays = read_archive(path)
        tables = {
            name: pd.DataFrame(
                {
                    column: pd.Series(arrays[f"{name}{index}"]).astype(dtype)
                    for index, (column, dtype) in enumerate(types)
                }
            )
            for name, types in facts.pop("types").items()
        }
        for name in SCORES:
            tables[name].index = tables[name].columns
        sites = {
            name: tables.pop(f"site{i}-") for i, name in enumerate(facts.get("site_members", ()))
        }
        return cls(
            **tables,
            **facts,
            sites=sites,
            dihedrals=dihedrals,
            probabilities=probabilities,
            model=model,
        )
