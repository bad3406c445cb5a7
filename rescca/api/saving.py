"""A result made in Python, as the workflow's files, as a report, or inside a notebook."""

import html
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from rescca.analysis.network import find_network
from rescca.analysis.regression.observables import Explanation
from rescca.analysis.result import Result
from rescca.analysis.states.compare import Comparison
from rescca.api.sampling import SampledDihedrals
from rescca.api.series import recalled_weights
from rescca.config.settings import Network
from rescca.ensemble.extraction.load import File, as_path
from rescca.errors import InputError
from rescca.files import write_text
from rescca.pipeline.study import by_file_name
from rescca.report.figures.files import write_figures
from rescca.report.files.comparison import write_comparison
from rescca.report.files.network import write_network
from rescca.report.files.observable import write_observable
from rescca.report.files.provenance import checksums, provenance, write_json
from rescca.report.files.tables import write_tables
from rescca.report.files.viewers import write_viewers
from rescca.report.page.build import report_html


class Extras(NamedTuple):
    """What goes into the files beside a result."""

    name: str | None
    network: Network
    observables: dict[str, Explanation]
    comparisons: dict[str, Comparison]

    @classmethod
    def of(
        cls, result: Result, name: Any, network: Any, observables: Any, comparisons: Any
    ) -> Self:
        """Check the keywords of `Result.save`, before anything is written."""
        settings = result._network(network)
        find_network(result.pairs[:0], result.residues, settings)
        return cls(
            None if name is None else str(name),
            settings,
            _by_key(observables, "observables", Explanation, "explain"),
            _by_key(comparisons, "comparisons", Comparison, "compare"),
        )


def _by_key(given: Any, argument: str, kind: type, maker: str) -> dict[str, Any]:
    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(isinstance(v, kind) for v in given.values()):
        cause = f"`{argument}` is no dict of {kind.__name__} objects"
        raise InputError(None, cause, f'Write it like {{"name": rescca.{maker}(...)}}.')
    return {str(key): value for key, value in given.items()}


def _record(result: Result, name: str, extras: Extras, fingerprints: bool = True) -> dict[str, Any]:
    """The provenance, with as much as the ensemble remembers of where it came from."""
    if result._record is not None:
        return result._record | {"name": extras.name or result._record["name"]}
    dihedrals, p, _ = result._frames()
    config = dihedrals.config if isinstance(dihedrals, SampledDihedrals) else None
    weights = recalled_weights(dihedrals, p)
    files = [file for origin in dihedrals.origins for file in origin.files]
    files += config.source.ensemble if config else ()
    files += map(Path, (weights or {}).get("files", ()))
    inputs = checksums(f for f in dict.fromkeys(files) if fingerprints and f.is_file())
    record = provenance(result, config, weights, inputs, extras.name or name)
    record["warnings"] += record["settings"]["weights"].pop("warnings", [])
    record["settings"] |= {"network": asdict(extras.network), "sites": result.site_members}
    return record


def _page(result: Result, record: dict[str, Any], extras: Extras, folder: Path) -> str:
    """Write the comparisons and observables into `folder`, and return the report."""
    comparisons, observables = {}, {}
    for file, key in by_file_name(extras.comparisons, None).items():
        comparison, comparisons[key] = extras.comparisons[key], folder / "compare" / file
        first = "other frames" if "visits" in comparison.summary else record["name"]
        write_comparison(comparison, (first, key), comparisons[key])
    for file, key in by_file_name(extras.observables, None).items():
        observables[key] = folder / "observables" / f"{file}.csv"
        write_observable(extras.observables[key], key, observables[key])
    return report_html(result, record, extras.network, comparisons, observables)


def report(result: Result, path: File, extras: Extras) -> Path:
    """See `Result.report`."""
    path = as_path(path, "path")
    if path.is_dir():
        raise InputError(path, "this is a folder", "Name a file, such as report.html.")
    with TemporaryDirectory() as scratch:
        write_text(path, _page(result, _record(result, path.stem, extras), extras, Path(scratch)))
    return path


def save(result: Result, folder: File, extras: Extras) -> Path:
    """See `Result.save`."""
    folder = as_path(folder, "folder")
    if folder.is_file() or (folder / "work").is_dir():
        cause = "this is a file" if folder.is_file() else "`rescca run` keeps its results here"
        raise InputError(folder, cause, "Choose another folder.")
    if result.dihedrals is None and (folder / "report.html").exists():
        cause = "a result that was read from files would replace this report with a poorer one"
        raise InputError(folder, cause, "Choose another folder.")
    record = _record(result, folder.resolve().name, extras)
    page = _page(result, record, extras, folder)
    write_tables(result, folder)
    write_figures(result, record["name"], folder)
    write_network(result, extras.network, folder)
    write_viewers(result, extras.network, record["name"], folder)
    if isinstance(result.dihedrals, SampledDihedrals):
        result.dihedrals.sampled.save(folder / "sampled.npz")
        if record["settings"]["sampling"]["trajectory"]:
            result.dihedrals.sampled.write_trajectory(
                folder / "sampled.pdb", folder / "sampled.dcd"
            )
    write_text(folder / "report.html", page)
    write_json(record, folder / "provenance.json")
    return folder


@dataclass(frozen=True, repr=False)
class Inline:
    """A page that a notebook shows in a frame, cut off from the notebook's own scripts."""

    page: str
    height: int

    def __repr__(self) -> str:
        return "<The linked views of a rescca result: shown in a notebook>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts allow-downloads" title="rescca" width="100%" '
            f'height="{self.height}" style="border: 0" srcdoc="{html.escape(self.page)}"></iframe>'
        )


def inline(result: Result, height: int) -> Inline:
    """See `Result.show`."""
    record = _record(result, "rescca", Extras(None, Network(), {}, {}), fingerprints=False)
    return Inline(report_html(result, record, compact=True), int(height))
