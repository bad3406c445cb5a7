"""Applying the user's choice of angles, residues, frames and numbering."""

from collections.abc import Sequence
from pathlib import Path

from rescca.config.settings import Frames, Selection, Source
from rescca.ensemble.limits import check_limit
from rescca.ensemble.protein.residue import ANGLE_NAMES, Residue
from rescca.ensemble.protein.selection import describe_chains, select_labels
from rescca.ensemble.protein.topology import Topology
from rescca.errors import InputError

WANTED = {"sidechain": ANGLE_NAMES[2:], "backbone": ANGLE_NAMES[:2], "all": ANGLE_NAMES}


def kept_frames(total: int, frames: Frames, path: Path) -> range:
    """The frames to keep of the `total` in `path`. Keeping none is an error."""
    if not total:
        raise InputError(path, "the file holds no frame", "Check the program that wrote it.")
    kept = range(total)[frames.start : frames.stop : frames.stride]
    if not kept:
        stop = "" if frames.stop is None else f", stop: {frames.stop}"
        raise InputError(
            path,
            f"`frames: {{start: {frames.start}{stop}}}` keeps none of the {total:,} frames",
            "Frames count from 0 in each replica, and `stop` is the first one left out.",
        )
    check_limit("frames", len(kept), path)
    return kept


def selected(labels: Sequence[str], source: Source, path: Path) -> set[str]:
    """The labels, of the residues in `path`, that the source selects."""
    try:
        return set(select_labels(labels, source.select))
    except InputError as error:
        raise InputError(path, f"in `select`, {error.cause}", error.remedy) from None


def with_reference(
    residues: Sequence[Residue], parents: Sequence[str], source: Source
) -> tuple[list[Residue], list[str]]:
    """The residues under the numbering of the source's reference, if any, and warnings."""
    if source.reference is None:
        return list(residues), []
    from rescca.ensemble.protein.renumbering import renumber

    return renumber(residues, parents, source.reference)


def means_serial_numbers(source: Source, serial: Topology, authors: Topology) -> list[str]:
    """A warning if a config names residues by Amber's `serial` numbers, and not by the `authors`.

    Release 0.1.0 knew only those. They stay wherever they fit, and the author's would mean others.
    """
    selections = [source.select, Selection(residues=source.pathway_ends)]

    def meant(topology: Topology) -> list[list[int]] | None:
        index = {topology.residues[i].label: i for i in topology.protein}
        try:
            return [[index[a] for a in select_labels(list(index), own)] for own in selections]
        except InputError:
            return None

    if (old := meant(serial)) is None or old == (new := meant(authors)):
        return []
    labels = {residue.label for residue in serial.residues}
    telling = [a for i in (new or [[]])[0] if (a := authors.residues[i].label) not in labels]
    other = (
        f", add a full label such as {telling[0]} to `select`"
        if telling and source.select.residues
        else ", use those"
    )
    return [
        "Residues are numbered from 1 here, as the config's selections fit Amber's own numbers. If "
        "you mean the author's "
        f"({describe_chains([authors.residues[i] for i in authors.protein])}){other}."
    ]
