"""The report: one HTML file that holds its own data, scripts and styles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rescca.analysis.diagnostics.agreement import top_count
from rescca.analysis.evidence.significance import FEWEST_TRANSITIONS
from rescca.analysis.network import find_network
from rescca.analysis.result import SUPPORTED_Q, Result
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.config.settings import Protein
from rescca.report import summary
from rescca.report.page.data import MOST_DETAILED, MOST_EXPLAINED, MOST_PAIRS, page_data
from rescca.report.page.extras import comparison_data, observable_data
from rescca.report.page.markup import write_page
from rescca.report.palette import CATEGORICAL


def _setting(value: Any) -> str:
    """A setting as one line. Paths lose their folders, as the report is meant to be passed on."""
    if isinstance(value, Mapping):
        stated = {key: text for key, part in value.items() if (text := _setting(part))}
        return "{" + ", ".join(f"{k}: {text}" for k, text in stated.items()) + "}" if stated else ""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_setting, value))}]" if value else ""
    if isinstance(value, float):
        return f"{value:.6g}"
    text = "" if value is None else str(value)
    return Path(text).name if Path(text).is_absolute() else text


def write_report(
    result: Result,
    protein: Protein,
    provenance: Mapping[str, Any],
    path: str | Path,
    comparisons: Mapping[str, Path],
    observables: Mapping[str, Path],
) -> None:
    """Write the report.

    Parameters
    ----------
    provenance
        The content of ``provenance.json``.
    comparisons, observables
        By key: the folder ``compare/KEY``, and the file ``observables/KEY.csv``.
    """
    network = find_network(result.pairs, result.residues, protein.network)
    settings = {key: _setting(value) for key, value in provenance["settings"].items()}
    labels = list(result.direct.index)
    extras = {
        "comparisons": [comparison_data(key, Path(at), labels) for key, at in comparisons.items()],
        "observables": [observable_data(key, Path(at)) for key, at in observables.items()],
    }
    write_page(
        "report.html",
        path,
        data=page_data(result, network) | extras,
        result=result,
        protein=protein,
        provenance=provenance,
        network=network,
        settings={key: text for key, text in settings.items() if text},
        inputs=[entry | {"name": Path(entry["path"]).name} for entry in provenance["inputs"]],
        analysed=summary.analysed(result.summary),
        findings=summary.findings(result),
        adequacy=summary.adequacy(result),
        q_text=summary.q_text,
        counted=summary.counted,
        tested=result.pairs.direct_q.notna().any(),
        has_structure=result.dihedrals.structure is not None,
        has_distances=result.pairs.distance.notna().any(),
        community_colours=CATEGORICAL,
        limits={
            "q": SUPPORTED_Q,
            "pairs": MOST_PAIRS,
            "detailed": MOST_DETAILED,
            "explained": MOST_EXPLAINED,
            "frames": SAMPLE_FRAMES,
            "transitions": FEWEST_TRANSITIONS,
            "top": top_count(len(result.pairs)),
        },
    )
