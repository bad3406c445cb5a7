"""The report: one HTML file that holds its own data, scripts and styles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rescca.analysis.diagnostics.agreement import top_count
from rescca.analysis.evidence.significance import FEWEST_TRANSITIONS
from rescca.analysis.network import find_network
from rescca.analysis.result import SUPPORTED_Q, Result
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.config.settings import Network
from rescca.report import summary
from rescca.report.coordinates import structure_of
from rescca.report.page.data import MOST_DETAILED, MOST_EXPLAINED, MOST_PAIRS, page_data
from rescca.report.page.extras import comparison_data, observable_data
from rescca.report.page.markup import render
from rescca.report.palette import CATEGORICAL
from rescca.wording import counted

_DEFAULT_NETWORK, _NONE = Network(), dict[str, Path]()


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


def report_html(
    result: Result,
    record: Mapping[str, Any],
    network: Network = _DEFAULT_NETWORK,
    comparisons: Mapping[str, str | Path] = _NONE,
    observables: Mapping[str, str | Path] = _NONE,
    compact: bool = False,
) -> str:
    """The report.

    Parameters
    ----------
    record
        The result's provenance.
    comparisons, observables
        By key: the folder ``compare/KEY``, and the file ``observables/KEY.csv``.
    compact
        Only the linked heatmap and structure, for a frame in a notebook.
    """
    provenance = record
    protein = {
        "name": record["name"],
        "network": network,
        "sampling": record["settings"].get("sampling"),
        "source": {"angles": "sidechain"},
    }
    graph = find_network(result.pairs, result.residues, network)
    settings = {key: _setting(value) for key, value in provenance["settings"].items()}
    labels = list(result.direct.index)
    extras = {
        "comparisons": [comparison_data(key, Path(at), labels) for key, at in comparisons.items()],
        "observables": [observable_data(key, Path(at)) for key, at in observables.items()],
    }
    return render(
        "report.html",
        data=page_data(result, graph) | extras,
        result=result,
        protein=protein,
        provenance=provenance,
        network=graph,
        settings={key: text for key, text in settings.items() if text},
        inputs=[entry | {"name": Path(entry["path"]).name} for entry in provenance["inputs"]],
        analysed=summary.analysed(result.summary),
        findings=summary.findings(result),
        adequacy=summary.adequacy(result),
        q_text=summary.q_text,
        counted=counted,
        tested=result.pairs.direct_q.notna().any(),
        has_structure=structure_of(result) is not None,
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
