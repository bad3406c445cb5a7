"""Scripts that show the couplings in PyMOL and ChimeraX, with the structure that they load."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from rescca.protein import BEAD, Residue, Structure, as_gemmi, pdb_text
from rescca.report import palette
from rescca.report.coordinates import fits_pdb, mmcif_text, structure_of, traces, viewer_residues
from rescca.settings import Protein
from rescca.studies import CouplingNetwork, Couplings
from rescca.support import counted, write_text

MOST_DRAWN = 300
MOST_COMMUNITIES = 30

# A ChimeraX model number that leaves what the user has open alone.
_MODEL = "#100"


_LEGEND = "Colour and B-factor: the summed strength of a residue's direct couplings."
_FILES = ("coupling.cif", "coupling.pdb", "coupling.pml", "coupling.cxc", "README.txt")
NO_COORDINATES = "There are no viewer scripts, because this result holds no coordinates.\n"


class Scene:
    """What both scripts show of a structure: `values` by label, from 0 up, as colours.

    `groups` are named selections, of which some have `colours`, and `edges` pairs with a weight.
    With `sticks`, the side chains of the group ``coupled`` are shown.

    Attributes
    ----------
    structures, file
        The text of the structure in each format by its file's name, and the one to load.
    comments
        Lines that are safe in either script's comments.
    couplings
        Two residues and a radius in Å, strongest first.
    traces
        The pieces of chain to draw as tubes through their CA atoms or beads.
    """

    def __init__(
        self,
        stem: str,
        structure: Structure,
        lines: Sequence[str],
        values: Mapping[str, float],
        groups: Mapping[str, Sequence[str]],
        colours: Mapping[str, str] | None = None,
        edges: Sequence[tuple[str, str, float]] = (),
        sticks: bool = False,
    ) -> None:
        names = viewer_residues(structure.residues)
        self.high, self.sticks = max(values.values(), default=1.0), sticks and bool(edges)
        model = as_gemmi(structure, names, values)
        self.structures = {f"{stem}.cif": mmcif_text(model)}
        if fits_pdb(structure, names):
            self.structures[f"{stem}.pdb"] = pdb_text(model)
        self.stem, self.file = stem, list(self.structures)[-1]

        shown = {own.label: name for own, name in zip(structure.residues, names, strict=True)}
        self.anchors = _anchors(structure, names)
        self.traces = [[names[i] for i in trace] for trace in traces(structure)]
        anchored = {label for label, residue in shown.items() if residue in self.anchors}
        edges = sorted(edges, key=lambda edge: -edge[2])
        drawn = [edge for edge in edges if anchored.issuperset(edge[:2])][:MOST_DRAWN]
        self.couplings = [
            (shown[a], shown[b], 0.1 + 0.3 * score / drawn[0][2]) for a, b, score in drawn
        ]
        self.groups = {
            name: [shown[a] for a in group if a in shown]
            for name, group in groups.items()
            if any(a in shown for a in group)
        }
        self.colours = {name: own for name, own in (colours or {}).items() if name in self.groups}
        lines = list(lines)
        if len(drawn) < len(edges):
            lines.append(f"Only {len(drawn)} are drawn: the strongest that have coordinates.")
        lines += [f"{a} is {b.label} here." for a, b in shown.items() if a != b.label]
        self.comments = list(map(_comment, lines))

    def files(self) -> dict[str, str]:
        """The text of the structures and both scripts, by name."""
        scripts = {"pml": pymol_script(self), "cxc": chimerax_script(self)}
        return self.structures | {f"{self.stem}.{end}": text for end, text in scripts.items()}


def _comment(text: str) -> str:
    """Escape what would end a comment: PyMOL runs whatever follows a semicolon, even there."""
    return "# " + "".join(
        c if c.isprintable() and c not in ";\\" else f"%{ord(c):02X}" for c in text
    )


def _groups(
    network: CouplingNetwork, sites: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, Sequence[str]]]:
    yield "coupled", list(network.graph)
    for number, group in enumerate(network.communities[:MOST_COMMUNITIES], start=1):
        yield f"community_{number}", group
    words: set[str] = set()

    def unique(kind: str, name: str) -> str:
        word = f"{kind}_{re.sub(r'[^a-z0-9]+', '_', name.lower()).strip('_')[:60]}"
        while word in words:
            word += "x"
        words.add(word)
        return word

    for name, connection in network.pathways.items():
        word = unique("path", name)
        for rank, route in enumerate(connection.routes, start=1):
            yield f"{word}_{rank}", route.residues
    for name, members in sites.items():
        yield unique("site", name), members


def _anchors(structure: Structure, names: Sequence[Residue]) -> dict[Residue, str]:
    """The atom at which each residue's rods end: CA, or a ligand's first with a plain name."""
    anchors: dict[Residue, str] = {}
    for index, atom in zip(structure.atom_residue, structure.atom_names.tolist(), strict=True):
        if atom == "CA" or (names[index] not in anchors and atom.isascii() and atom.isalnum()):
            anchors[names[index]] = atom
    return anchors


def _by_chain(residues: Iterable[Residue]) -> dict[str, list[str]]:
    chains: dict[str, list[str]] = {}
    for residue in residues:
        chains.setdefault(residue.chain, []).append(f"{residue.number}{residue.insertion}")
    return chains


def _pymol_selection(*residues: Residue) -> str:
    """Without the backtick, PyMOL reads an escaped negative number as a residue's name."""
    return " or ".join(
        f"/rescca//{chain}/`" + "+".join(numbers).replace("-", "\\-") + "/"
        for chain, numbers in _by_chain(residues).items()
    )


def _chimerax_selection(*residues: Residue) -> str:
    chains = _by_chain(residues).items()
    return _MODEL + "".join(f"/{chain}:{','.join(numbers)}" for chain, numbers in chains)


def pymol_script(scene: Scene) -> str:
    """Commands for PyMOL, which work from any folder."""
    ramp = " ".join(colour.replace("#", "0x") for colour in palette.STRUCTURE)
    lines = [
        *scene.comments,
        "/import os, pymol",
        f"/cmd.load(os.path.join(os.path.dirname(pymol.__script__), {scene.file!r}), 'rescca')",
        "bg_color white",
        "dss byres (rescca and name O)",
        "as cartoon, rescca",
        "show sticks, rescca and organic",
        "show spheres, rescca and inorganic",
        f"spectrum b, {ramp}, rescca, 0, {scene.high:.3f}",
        *(f"select {name}, {_pymol_selection(*group)}" for name, group in scene.groups.items()),
        *(f"color 0x{colour[1:]}, {name}" for name, colour in scene.colours.items()),
    ]
    if scene.traces:
        lines += [
            f"select trace, ({_pymol_selection(*chain(*scene.traces))}) and name CA",
            "hide cartoon, byres trace and not trace",
            "set cartoon_trace_atoms, 1, trace",
            "cartoon tube, trace",
            f"as spheres, rescca and elem {BEAD} and (hetatm or byres b > 0)",
            f"set sphere_scale, 0.5, rescca and elem {BEAD}",
        ]
    for rank, (a, b, radius) in enumerate(scene.couplings, start=1):
        ends = (_pymol_selection(end) + scene.anchors[end] for end in (a, b))
        lines.append(f"distance pair_{rank}, {', '.join(ends)}")
        lines.append(f"set dash_radius, {radius:.2f}, pair_{rank}")
    if scene.couplings:
        lines += [
            "group couplings, pair_*",
            "hide labels, couplings",
            "set dash_gap, 0, couplings",
            f"color {palette.ORANGE.replace('#', '0x')}, couplings",
        ]
    if scene.sticks:
        lines.append(f"show sticks, coupled and not name N+C+O and not elem {BEAD}")
    return "\n".join([*lines, "deselect", "orient rescca", ""])


def chimerax_script(scene: Scene) -> str:
    """Commands for ChimeraX."""
    lines = [
        *scene.comments,
        f"open {scene.file} id {_MODEL}",
        "set bgColor white",
        f"hide {_MODEL} & protein atoms",
        f"cartoon {_MODEL}",
        f"color byattribute bfactor {_MODEL} palette {':'.join(palette.STRUCTURE)} "
        f"range 0,{scene.high:.3f}",
        *(f"name frozen {name} {_chimerax_selection(*g)}" for name, g in scene.groups.items()),
        *(f"color {name} {colour}" for name, colour in scene.colours.items()),
    ]
    for trace in scene.traces:
        atoms = f"{_chimerax_selection(*trace)}@CA"
        lines += [f"cartoon hide {atoms}", f"show {atoms} atoms"]
        lines += [f"shape tube {atoms} radius 0.5 bandLength 10"] if trace[1:] else []
    if scene.sticks:
        lines.append("show coupled atoms")
    lines += [
        f"pbond {_chimerax_selection(a)}@{scene.anchors[a]} "
        f"{_chimerax_selection(b)}@{scene.anchors[b]} "
        f"color {palette.ORANGE} radius {radius:.2f} dashes 0 name couplings"
        for a, b, radius in scene.couplings
    ]
    return "\n".join([*lines, f"view {_MODEL}", ""])


def write_viewers(
    result: Couplings, network: CouplingNetwork, config: Protein, folder: Path
) -> None:
    """Write the structure and both scripts into ``viewers/``, or a note if there is none."""
    files = {"README.txt": NO_COORDINATES}
    if structure := structure_of(result):
        edges = list(network.graph.edges(data="weight"))
        found = f"{counted(len(edges), 'direct coupling')} with q < {config.network.q:g}"
        if result.pairs.direct_q.isna().all():
            found = "no couplings, as significance was not tested"
        lines, groups = [f"{config.name}: {found}.", _LEGEND], _groups(network, result.site_members)
        sums = network.hubs.set_index("residue").coupling.to_dict()
        # With positions, nearly every residue is coupled.
        sticks = result.cross_correlation is None
        files = Scene("coupling", structure, lines, sums, dict(groups), {}, edges, sticks).files()
    for file in _FILES:
        path = Path(folder, "viewers", file)
        if file in files:
            write_text(path, files[file])
        else:
            path.unlink(missing_ok=True)
