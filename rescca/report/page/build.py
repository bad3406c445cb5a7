"""The report: one HTML file that holds its own data, scripts and styles."""

from typing import Any

from rescca.checks import top_count
from rescca.report import summary
from rescca.report.coordinates import structure_of
from rescca.report.files.provenance import Outputs
from rescca.report.page.data import MOST_DETAILED, MOST_EXPLAINED, MOST_PAIRS, page_data
from rescca.report.page.extras import comparison_data, observable_data
from rescca.report.page.markup import render
from rescca.report.page.methods import as_line, effective, variable_kinds
from rescca.report.palette import CATEGORICAL
from rescca.scores import SAMPLE_FRAMES
from rescca.significance import FEWEST_TRANSITIONS, NEAR, SUPPORTED_Q
from rescca.studies import find_network
from rescca.support import counted


def report_html(outputs: Outputs, record: dict[str, Any], compact: bool = False) -> str:
    """The report; or if `compact`, only the linked heatmap and structure, for a notebook.

    The provenance `record` gains `other_findings`, the page's verdicts, for the index.
    """
    result, network = outputs.result, outputs.config.network
    graph, labels = find_network(result.pairs, result.residues, network), list(result.direct.index)
    kinds, has_distances = variable_kinds(result.residues), result.pairs.distance.notna().any()
    extras = {
        "name": record["name"],
        "comparisons": [comparison_data(*own, labels) for own in outputs.comparisons.items()],
        "observables": [observable_data(*own) for own in outputs.observables.items()],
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
