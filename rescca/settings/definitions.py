"""Every setting, once: its type, default, limits and description. The schema follows from these."""

import re
from dataclasses import MISSING, asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal


def key(default: Any, description: str, **rules: Any) -> Any:
    """A field that users set. An error offers its description as the remedy.

    `rules` are JSON Schema's, with two more: `expected` says in words what a value must be, and
    `name` is the key where that is not the field's name.
    """
    rules["description"] = description
    if default == {}:
        return field(default_factory=dict, metadata=rules)
    return field(default=default, metadata=rules)


class Rules(dict[str, Any]):
    """JSON Schema's rules for the values of an `Annotated` type, which must be hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


def _like(example: str) -> str:
    return f"Write it like `{example}`."


def _text(pattern: str, expected: str) -> Rules:
    return Rules(pattern=f"^{pattern}$", expected=expected)


def _within(least: float, most: float) -> Rules:
    return Rules(minimum=least, maximum=most)


def _positive(most: float) -> Rules:
    return Rules(exclusiveMinimum=0, maximum=most)


AngleSet = Literal["sidechain", "backbone", "all", "none"]
Positions = Literal["none", "ca", "sidechain"]
KernelName = Literal["joint+single", "joint", "linear"]
Match = Literal["auto", "name", "time", "elapsed", "order"]
Scheme = Literal["uniform", "inverse-energy", "boltzmann", "bias", "given"]
EnergyUnit = Literal["kJ/mol", "kcal/mol", "kT", "REU"]
Ridge = Literal["auto"] | Annotated[float, _positive(10**6)]
Members = tuple[Annotated[str, _text("[^,]+", "one residue, range or ligand")], ...]

_ONE_OR_FOUR: Any = {"anyOf": [{"minItems": n, "maxItems": n} for n in (1, 4)]}


@dataclass(frozen=True)
class Selection:
    """Residues to keep, by author numbering. Empty keeps all.

    `residues` holds items such as ``12``, ``10-50``, ``A:-3-20``, ``H:82A`` or ``A:LYS:16``.
    """

    chains: tuple[Annotated[str, _text(r"[^,\s]+", "a chain")], ...] = key(
        (), "List the chains to keep, such as [A, B]."
    )
    residues: tuple[Annotated[str, _text(r"[^,]*\d[^,]*", "a residue or a range")], ...] = key(
        (), "List the residues to keep by the author's numbers, such as [10-50, B:82A]."
    )


@dataclass(frozen=True)
class Frames:
    """Frames to keep from each replica, as a Python slice counts them."""

    start: int = key(0, "It is the first frame to keep, counted from 0.", **_within(0, 10**12))
    stop: int | None = key(None, "It is the first frame not to keep.", **_within(1, 10**12))
    stride: int = key(1, "It is the step between the frames that are kept.", **_within(1, 10**12))


@dataclass(frozen=True)
class Measure:
    """An `Observable` from the coordinates: two `selections` for a distance, and one for an RMSD.

    A dihedral has the name of one angle, or four atoms, one in each.
    """

    kind: Literal["distance", "rmsd", "dihedral"]
    selections: tuple[tuple[str, ...], ...]
    structure: Path | None = None
    fit: tuple[str, ...] = ()


@dataclass(frozen=True)
class Binding:
    """Where a ligand counts as bound. Without `near`, that is wherever it rests."""

    near: Members = key((), "List residues that it touches there, such as [189], or name a site.")


@dataclass(frozen=True)
class Site:
    """The residues that touch a partner, and any others that are listed."""

    near: Members = key((), "Name a chain, a ligand or residues, such as chain B, GDP or [10-17].")
    within: float = key(4.5, "It is the reach between heavy atoms, in Å.", minimum=2, maximum=30)
    residues: Members = key((), "List further residues of the site, such as [32-40].")

    @property
    def domains(self) -> dict[str, int]:
        """The number in each of the `residues` that is written like ``domain 2``."""
        found = (re.fullmatch(r"(?i)domain[ _]?(\d+)", item) for item in self.residues)
        return {own[0]: int(own[1]) for own in found if own}


@dataclass(frozen=True)
class Measurements:
    """What a scan is set against."""

    measured: Path | None = key(None, "Name a table with a measured effect for each residue.")
    column: str | None = key(None, "Name the table's column of effects.")


@dataclass(frozen=True)
class Source:
    """Where an ensemble comes from, and what is read of each frame.

    `measures` pairs each observable that comes from the coordinates with its key, and `near` some
    of the `ligands` with their `Binding`.
    """

    ensemble: tuple[Path, ...] = key((), "Name trajectories, structures, folders, globs or tables.")
    topology: Path | None = key(None, "Name the one file that gives the trajectories' atoms.")
    reference: Path | None = key(None, "Name a structure whose chains and numbers are to be used.")
    angles: AngleSet = key("sidechain", "It chooses chi1 to chi4, phi and psi, both, or none.")
    select: Selection = key(Selection(), _like("select: {chains: [A], residues: [10-50]}"))
    frames: Frames = key(Frames(), _like("frames: {start: 100, stop: 5000, stride: 10}"))
    positions: Positions = key("none", "It adds the place of each CA atom, or side chain's centre.")
    ligands: Annotated[Members, Members | dict[str, Binding]] = key(
        (),
        "List ligands, ions or cofactors, as in [BEN, X:MG:301], or write {BEN: {near: 189}}.",
        minItems=0,
    )
    near: tuple[tuple[str, tuple[str, ...]], ...] = ()
    measures: tuple[tuple[str, Measure], ...] = ()


@dataclass(frozen=True)
class Column:
    """One number per frame, from a table."""

    file: tuple[Path, ...] = key(
        (), "Name one table, one per replica, or none: the ensemble's own."
    )
    column: str | None = key(None, "Give the column's name, or its number counted from 1.")
    match: Match = key("auto", "It says how the table's rows are paired with frames.")


@dataclass(frozen=True)
class Observable(Column):
    """An observable as it is written: a `Column`, or the keys of one `Measure`."""

    distance: tuple[Members, Members] | None = key(
        None, "Give two, such as [BEN, 189] or [[10-17, 20], pocket].", expected="two selections"
    )
    rmsd: Members = key((), "List the residues to measure, such as [10-50], or name a site.")
    structure: Path | None = key(None, "Name the structure that the RMSD is measured from.")
    fit: Members = key((), "List the residues to superpose before the RMSD, such as [1-60].")
    dihedral: tuple[Annotated[str, _text("[^,]+", "a residue with an angle or atom")], ...] = key(
        (),
        "Name an angle, such as A:16:chi1, or four atoms, such as [16:N, 16:CA, 16:CB, 16:CG].",
        expected="one angle or four atoms",
        **_ONE_OR_FOUR,
    )


@dataclass(frozen=True)
class Weighting(Column):
    """How conformations are weighted. Without a `scheme`, they keep the ensemble's own weights."""

    scheme: Scheme | None = key(None, "It is the rule that gives each frame its probability.")
    zero: Literal["auto"] | float = key("auto", "Inverse-energy weights count from this energy.")
    unit: EnergyUnit | None = key(None, "It is the column's unit, for a file that states none.")
    temperature: float | None = key(None, "It is the simulation's, in K.", **_positive(10**6))


@dataclass(frozen=True)
class Sampling:
    """How an ensemble is made from one structure, or from each of several."""

    protocol: Literal["clamp", "gibbs"] = key(
        "clamp", "It is the published clamp and repack, or a Boltzmann sample."
    )
    conformations: int = key(14_000, "It is the size of the ensemble.", **_within(2, 10**6))
    fixed_fraction: float = key(
        0.2,
        "It is the share of side chains that clamp fixes.",
        exclusiveMinimum=0,
        exclusiveMaximum=1,
    )
    temperature: float = key(
        1.0, "It is a multiple of the model's kT, such as 1.5, and not in kelvin.", **_positive(100)
    )
    chains: int = key(4, "It is the number of Markov chains of gibbs.", **_within(1, 256))
    drop: tuple[Annotated[str, _text("[^,]+", "one thing to remove")], ...] = key(
        (),
        "List what to remove before sampling, such as [ligands, ions, GDP, chain B].",
        minItems=0,
    )
    trajectory: bool = key(False, "It says whether the sampled coordinates are written too.")
    backbone: Literal["fixed", "flexible"] = key("fixed", "It says whether the backbone moves too.")
    models: int | None = key(None, "So many models of each file are starts.", **_within(1, 256))
    mutate: tuple[Annotated[str, _text("[^,]+", "one mutation")], ...] = key(
        (), "List the mutations of one variant, such as [G12V, B:Q61L].", minItems=0
    )


@dataclass(frozen=True)
class Analysis:
    """The keywords of `rescca.analyze`."""

    kernel: KernelName = key("joint+single", "It compares two conformations of a residue.")
    kappa: tuple[Annotated[float, _positive(200)], ...] = key(
        (8.0, 8.0, 4.0, 2.0),
        "Give the concentrations for chi1 to chi4, such as [8, 8, 4, 2], or one for all.",
        expected="one number or four",
        **_ONE_OR_FOUR,
    )
    regularization: Ridge = key(
        "auto", "It is λ, without which every pair scores 1. Use auto, or a number such as 0.001."
    )
    direct_regularization: Ridge = key(
        "auto", "It is γ, the ridge of the direct score. Use auto, or a number such as 0.1."
    )
    solver: Literal["low-rank", "dense"] = key(
        "low-rank", "Dense is slow, and for small ensembles."
    )
    shifts: int = key(8, "It is the size of the null; 0 gives no q-values.", **_within(0, 10_000))
    seed: int = key(0, "It starts every random choice.", **_within(0, 2**32 - 1))
    distance_groups: bool = key(True, "It says whether the q-values favour pairs that are near.")

    def recorded(self, **resolved: float) -> dict[str, Any]:
        """As a result's `settings`, with what ``auto`` came to."""
        return asdict(self) | {"kappa": list(self.kappa)} | resolved


@dataclass(frozen=True)
class Pathway:
    """Two sets of residues to connect."""

    start: Members = key(MISSING, "List its residues, such as [10-17], or a site.", name="from")
    end: Members = key(MISSING, "List its residues, such as [60-64], or a site.", name="to")


@dataclass(frozen=True)
class Network:
    """The graph of direct couplings, and the routes to find in it."""

    q: float = key(0.05, "A coupling joins the network if its q is below this.", **_positive(1))
    paths: int = key(3, "It is the number of routes to report for each pathway.", **_within(1, 100))
    pathways: dict[str, Pathway] = key({}, _like("pathways: {gate: {from: [10-17], to: [60-64]}}"))


@dataclass(frozen=True)
class Condition:
    """The frames of a `state`, or those where an observable is under `below` and over `above`."""

    observable: str = key("", "Name one of the keys under `observables`.")
    below: float | None = key(None, "The frames with less than this meet the condition.")
    above: float | None = key(None, "The frames with more than this meet the condition.")
    state: int | None = key(None, "Give the number of one of the `states`.", minimum=1)


@dataclass(frozen=True)
class Counting:
    """How many domains to find."""

    count: Literal["auto"] | Annotated[int, _within(1, 100)] = key(
        "auto", "Write auto, or a number."
    )

    @property
    def number(self) -> int | None:
        """None for ``auto``."""
        return None if self.count == "auto" else self.count


@dataclass(frozen=True)
class StateCounting(Counting):
    """How many states to find, and of what."""

    around: Members = key((), "Name a site or list residues, for the states of their motion alone.")


@dataclass(frozen=True)
class Protein:
    """One protein's config, with absolute paths. The keys of `source` and `analysis` are its own.

    Where `sampling` is set, `source.ensemble` holds the structures to sample from.
    """

    path: Path = Path()
    name: str = key("", "It names the protein in the report, and its folder.", maxLength=200)
    source: Source = Source()
    sampling: Sampling | None = key(
        None, _like("sampling: {protocol: clamp, conformations: 14000}")
    )
    weights: Weighting = key(Weighting(), _like("weights: {scheme: inverse-energy, file: e.xvg}"))
    analysis: Analysis = Analysis()
    network: Network = key(Network(), _like("network: {pathways: {gate: {from: [12], to: [61]}}}"))
    observables: dict[str, Annotated[Column | Measure, Observable]] = key(
        {}, _like("observables: {gate: {file: COLVAR, column: d1}, gap: {distance: [BEN, 189]}}")
    )
    compare: dict[str, Path | Condition] = key(
        {}, _like("compare: {mutant: ras-g12v.yaml, closed: {observable: gap, below: 5}}")
    )
    sites: dict[str, Members | Site] = key(
        {}, _like("sites: {pocket: [189-195, B:82A, BEN], face: {near: chain B}}")
    )
    scan: Annotated[dict[str, Measurements], tuple[str, ...] | dict[str, Measurements]] = key(
        {}, "List sites, as in [face], or write {face: {measured: dms.csv}}.", minItems=0
    )
    states: StateCounting | None = key(None, _like("states: {count: auto}"))
    domains: Counting | None = key(None, _like("domains: {count: auto}"))
    order_parameters: Path | None = key(None, "Name a table of measured methyl order parameters.")

    @property
    def other_states(self) -> dict[str, Path]:
        """The entries of `compare` that name another config."""
        return {name: other for name, other in self.compare.items() if isinstance(other, Path)}
