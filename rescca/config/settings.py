"""Every setting, with its default."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

AngleSet = Literal["sidechain", "backbone", "all", "none"]
Positions = Literal["none", "ca", "sidechain"]
KernelName = Literal["joint+single", "joint", "linear"]
Match = Literal["auto", "name", "time", "elapsed", "order"]
Scheme = Literal["uniform", "inverse-energy", "boltzmann", "bias", "given"]


@dataclass(frozen=True)
class Selection:
    """Residues to keep, by author numbering. Empty keeps all.

    `residues` holds items such as ``12``, ``10-50``, ``A:-3-20``, ``H:82A`` or ``A:LYS:16``.
    """

    chains: tuple[str, ...] = ()
    residues: tuple[str, ...] = ()


@dataclass(frozen=True)
class Frames:
    """Frames to keep from each replica, as a Python slice counts them."""

    start: int = 0
    stop: int | None = None
    stride: int = 1


@dataclass(frozen=True)
class Measure:
    """One number per frame, from the coordinates.

    Each of `selections` lists residues, as `Selection.residues` does, or ligands. A ``distance``
    has two. An ``rmsd`` has one; it is from `structure`, or else from the first frame, after
    superposing `fit`, or else the selection itself. A ``dihedral`` has the name of one angle, such
    as ``A:LYS:16:chi1``, or four atoms such as ``A:16:CA``, one in each.
    """

    kind: Literal["distance", "rmsd", "dihedral"]
    selections: tuple[tuple[str, ...], ...]
    structure: Path | None = None
    fit: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """Where an ensemble comes from, and what is read of each frame.

    An item of `ensemble` is a file, a folder or a glob. `measures` pairs each observable that
    comes from the coordinates with its key. `pathway_ends` are given beside an Amber topology,
    where they and `select` decide between its two numberings.
    """

    ensemble: tuple[Path, ...]
    topology: Path | None = None
    reference: Path | None = None
    angles: AngleSet = "sidechain"
    select: Selection = Selection()
    frames: Frames = Frames()
    positions: Positions = "none"
    ligands: tuple[str, ...] = ()
    measures: tuple[tuple[str, Measure], ...] = ()
    pathway_ends: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One number per frame. `file` is one table, one per replica, or none: the ensemble's."""

    file: tuple[Path, ...] = ()
    column: str | None = None
    match: Match = "auto"


@dataclass(frozen=True)
class Weights(Column):
    """How conformations are weighted. `temperature` is in K; `zero` is in the column's unit."""

    scheme: Scheme = "uniform"
    zero: float | Literal["auto"] = "auto"
    unit: Literal["kJ/mol", "kcal/mol", "kT", "REU"] | None = None
    temperature: float | None = None


@dataclass(frozen=True)
class Sampling:
    """How an ensemble is made from one structure, or from each of several.

    `fixed_fraction` belongs to ``clamp``; `temperature` (a multiple of the model's kT) and
    `chains` (Markov chains) to ``gibbs``. `drop` names what to remove first: ``ligands``,
    ``ions``, a residue name, or ``chain B``. Of each file, the first `models` are starts: by
    default one with a fixed backbone, and all with a flexible one.
    """

    protocol: Literal["clamp", "gibbs"] = "clamp"
    conformations: int = 14_000
    fixed_fraction: float = 0.2
    temperature: float = 1.0
    chains: int = 4
    drop: tuple[str, ...] = ()
    trajectory: bool = False
    backbone: Literal["fixed", "flexible"] = "fixed"
    models: int | None = None


@dataclass(frozen=True)
class Analysis:
    """The keywords of `rescca.analyze`."""

    kernel: KernelName = "joint+single"
    kappa: tuple[float, ...] = (8.0, 8.0, 4.0, 2.0)
    regularization: float | Literal["auto"] = "auto"
    direct_regularization: float | Literal["auto"] = "auto"
    solver: Literal["low-rank", "dense"] = "low-rank"
    shifts: int = 8
    seed: int = 0
    distance_groups: bool = True


@dataclass(frozen=True)
class Pathway:
    """Two sets of residues to connect, written like `Selection.residues`."""

    start: tuple[str, ...]
    end: tuple[str, ...]


@dataclass(frozen=True)
class Network:
    """The graph of direct couplings with q below `q`, and the `paths` best routes per pathway."""

    q: float = 0.05
    paths: int = 3
    pathways: dict[str, Pathway] = field(default_factory=dict)


@dataclass(frozen=True)
class Condition:
    """The frames in which an observable is under `below`, over `above`, or between the two."""

    observable: str
    below: float | None = None
    above: float | None = None


@dataclass(frozen=True)
class Protein:
    """One protein's config, with absolute paths.

    Where `sampling` is set, `source.ensemble` holds the structures to sample from.
    """

    path: Path
    name: str
    source: Source
    sampling: Sampling | None = None
    weights: Weights = Weights()
    analysis: Analysis = Analysis()
    network: Network = field(default_factory=Network)
    observables: dict[str, Column | Measure] = field(default_factory=dict)
    compare: dict[str, Path | Condition] = field(default_factory=dict)
    sites: dict[str, tuple[str, ...]] = field(default_factory=dict)
    order_parameters: Path | None = None

    @property
    def other_states(self) -> dict[str, Path]:
        """The entries of `compare` that name another config."""
        return {key: other for key, other in self.compare.items() if isinstance(other, Path)}
