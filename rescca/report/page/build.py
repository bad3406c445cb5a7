"""The report: one HTML file that holds its own data, scripts and styles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rescca.analysis.diagnostics.agreement import top_count
from rescca.analysis.network import find_network
from rescca.analysis.result import SUPPORTED_Q, Result
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.config.settings import Network
from rescca.inference.rates import NEAR
from rescca.inference.transitions import FEWEST_TRANSITIONS
from rescca.report import summary
from rescca.report.coordinates import structure_of
from rescca.report.page.data import MOST_DETAILED, MOST_EXPLAINED, MOST_PAIRS, page_data
from rescca.report.page.extras import comparison_data, observable_data
from rescca.report.page.markup import render
from rescca.report.page.methods import as_line, effective, variable_kinds
from rescca.report.palette import CATEGORICAL
from rescca.wording import counted

_DEFAULT_NETWORK, _NONE = Network(), dict[str, Path]()


def report_html(
    result: Result,
    record: dict[str, Any],
    network: Network = _DEFAULT_NETWORK,
    comparisons: Mapping[str, str | Path] = _NONE,
    observables: Mapping[str, str | Path] = _NONE,
    compact: bool = False,
) -> str:
    """The report.

    Parameters
    ----------
    record
        The result's provenance. It gains `other_findings`, the page's verdicts, for the index.
    comparisons, observables
        By key: the folder ``compare/KEY``, and the file ``observables/KEY.csv``.
    compact
        Only the linked heatmap and structure, for a frame in a notebook.
    """
    graph, labels = find_network(result.pairs, result.residues, network), list(result.direct.index)
    kinds, has_distances = variable_kinds(result.residues), result.pairs.distance.notna().any()
    extras = {
        "name": record["name"],
        "comparisons": [comparison_data(key, Path(at), labels) for key, at in comparisons.items()],
        "observables": [observable_data(key, Path(at)) for key, at in observables.items()],
    }
    record["other_findings"] = [
        *(
            {"subject": f"Site {k}", "verdict": summary.site_finding(result, k)}
            for k in result.sites
        ),
        *(
            {key: entry[key] for key in ("subject", "verdict")}
            for entry in (*extras["comparisons"], *extras["observables"])
        ),
    ]
    return render(
        "report.html",
        data=page_data(result, graph) | extras,
        compact=compact,
        result=result,
        provenance=record,
        network=graph,
        asked=network,
        kinds=kinds,
        settings=effective(record["settings"], kinds, has_distances),
        effective=lambda settings: effective(settings, kinds, False),
        line=as_line,
        sites={name: summary.site_finding(result, name) for name in result.sites},
        methyls=summary.methyl_agreement(result),
        analysed=summary.analysed(result.summary),
        findings=summary.findings(result),
        adequacy=summary.adequacy(result),
        q_text=summary.q_text,
        counted=counted,
        tested=result.pairs.direct_q.notna().any(),
        has_structure=structure_of(result) is not None,
        has_distances=has_distances,
        community_colours=CATEGORICAL,
        limits={
            "q": SUPPORTED_Q,
            "near": NEAR,
            "pairs": MOST_PAIRS,
            "detailed": MOST_DETAILED,
            "explained": MOST_EXPLAINED,
            "frames": SAMPLE_FRAMES,
            "transitions": FEWEST_TRANSITIONS,
            "top": top_count(len(result.pairs)),
        },
    )
