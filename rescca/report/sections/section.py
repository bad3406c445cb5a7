"""What a study has to show, and how that becomes files, a part of the page and a summary."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from rescca.protein import Structure
from rescca.report.compact import pack_json, pack_table
from rescca.report.coordinates import page_model
from rescca.report.figures.style import Size, figure_files
from rescca.report.files.tables import write_csv
from rescca.report.files.viewers import NO_COORDINATES, Scene
from rescca.report.summary import indented
from rescca.support import write_text


class Drawing(NamedTuple):
    """A figure: its size in inches, its title, and what fills it."""

    size: Size
    title: str
    draw: Callable[[Figure], object]


class Group(NamedTuple):
    """Residues that a reader can choose. With a `snapshot` of the structure, that is a file too.

    `word` names them in the viewers. Any `colour` takes the place of that of their values.
    """

    word: str
    title: str
    text: str
    labels: Sequence[str]
    colour: str = ""
    snapshot: int | None = None


class Section(NamedTuple):
    """One study.

    Attributes
    ----------
    kind, key
        Studies of one kind share a place in the page, where the reader chooses among their keys.
    lines, method
        The findings, the chief one first; and how they came about, for a paper.
    tables, figures
        By path, without an ending.
    shown
        The tables of the page by title, each with what its columns mean.
    viewers
        The folder of the viewers' files.
    values
        By label, what colours the `structure`. Its name is the legend's title.
    optional
        Patterns of the files that an earlier study of this name may have left.
    """

    kind: str
    key: str
    subject: str
    lines: Sequence[str]
    method: str
    warnings: Sequence[str]
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, Drawing]
    shown: Mapping[str, tuple[pd.DataFrame, str]]
    structure: Structure | None = None
    viewers: str = ""
    values: pd.Series = pd.Series(dtype=float)
    groups: Sequence[Group] = ()
    optional: Sequence[str] = ()

    def summary(self) -> str:
        """For the terminal, without a final line break."""
        return indented(f"{self.subject}:", self.lines, self.warnings)

    def write(self, folder: Path, name: str) -> None:
        """Write the tables, the figures and the viewers' files, for the protein of this `name`."""
        for path in [
            path
            for own in ("README.txt", *self.optional)
            for path in (folder / self.viewers).glob(own)
        ]:
            path.unlink()
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}.csv")
        for stem, own in self.figures.items():
            with figure_files(own.size, folder / stem, f"{name}. {own.title}") as figure:
                own.draw(figure)
        files = {"README.txt": NO_COORDINATES}
        if self.structure:
            lines = [f"{self.subject}. Colour and B-factor: {self.values.name}."]
            groups = {own.word: own.labels for own in self.groups}
            colours = {own.word: own.colour for own in self.groups if own.colour}
            files = Scene(
                self.kind, self.structure, lines, self.values.to_dict(), groups, colours
            ).files()
            for group in (own for own in self.groups if own.snapshot is not None):
                model = self.structure.at(self.structure.xyz[group.snapshot, None])
                files |= Scene(group.word, model, [], self.values.to_dict(), {}).structures
        for file, text in files.items():
            write_text(folder / self.viewers / file, text)

    def shown_snapshots(self) -> range:
        """Those that the page needs."""
        return range(1 + max((own.snapshot or 0 for own in self.groups), default=0))

    def data(self) -> dict[str, Any]:
        """What ``study.js`` and ``study.html`` show."""
        pictures = {}
        for own in self.figures.values():
            with figure_files(own.size, picture := BytesIO(), own.title) as figure:
                own.draw(figure)
            pictures[own.title] = b64encode(picture.getvalue()).decode()
        structure = self.structure
        return {
            "key": self.key,
            "subject": self.subject,
            "verdict": self.lines[0],
            "detail": "",
            "lines": self.lines[1:],
            "method": self.method,
            "warnings": self.warnings,
            "pictures": pictures,
            "tables": [[title, pack_table(own), note] for title, (own, note) in self.shown.items()],
            "models": structure
            and pack_json([page_model(structure, i) for i in self.shown_snapshots()]),
            "legend": self.values.name,
            "shades": pack_json(list(self.values.items())),
            "groups": [own._asdict() for own in self.groups],
        }
