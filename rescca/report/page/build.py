"""The HTML files, each of which holds its own data, scripts and styles: the report and the index.

Every value is escaped unless it is one of the package's files.
"""

import re
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from rescca.checks import top_count
from rescca.protein import Residue, as_ranges
from rescca.report import summary
from rescca.report.adequacy import adequacy, disjoint_parts, sampling_warnings
from rescca.report.coordinates import structure_of
from rescca.report.files.provenance import Outputs
from rescca.report.page.data import COLOURS, MOST_DETAILED, MOST_PAIRS, page_data
from rescca.report.page.extras import comparison_data, observable_data
from rescca.report.page.settings import as_line, effective, variable_kinds
from rescca.report.palette import CATEGORICAL
from rescca.report.sections.kinds import section_of
from rescca.scores import SAMPLE_FRAMES
from rescca.significance import FEWEST_TRANSITIONS, NEAR, SUPPORTED_Q, favour
from rescca.studies import REDRAWS, find_network, with_sites
from rescca.support import counted, read_json, write_text
from rescca.variables import NOT_SELECTED

_FOLDER = Path(__file__).parent


def _asset(pattern: str) -> Markup:
    return Markup("".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob(pattern))))


def _prose(text: Markup) -> Markup:
    """One paragraph, without the spaces of a template's layout."""
    return Markup(re.sub(r"(?<=\() | (?=[,.)](?!\d))", "", " ".join(text.split())))


def _render(template: str, **values: Any) -> str:
    """Fill a file of ``templates/``."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}
    environment.filters["thousands"] = "{:,.0f}".format
    environment.filters["prose"] = _prose
    environment.globals |= {"asset": _asset, "version": version("rescca")}
    return environment.get_template(template).render(values)


def _studies(records: Sequence[Any]) -> dict[str, list[dict[str, Any]]]:
    """The data of their sections, by kind."""
    found: dict[str, list[dict[str, Any]]] = {}
    for section in map(section_of, records):
        found.setdefault(section.kind, []).append(section.data())
    return found


def study_html(record: Any, name: str) -> str:
    """A page with one study's section alone."""
    data = {"name": name, "colours": COLOURS, "labels": [], "studies": _studies([record])}
    return _render("report.html", data=data, compact=False, has_structure=False)


def report_html(outputs: Outputs, record: dict[str, Any], compact: bool = False) -> str:
    """The report; or if `compact`, only the linked heatmap and structure, for a notebook.

    The provenance `record` gains `other_findings`, the page's verdicts, for the index.
    """
    result, network = outputs.result, outputs.config.network
    graph = find_network(result.pairs, result.residues, with_sites(network, result.site_members))
    labels = list(result.direct.index)
    kinds, has_distances = variable_kinds(result.residues), result.pairs.distance.notna().any()
    sites = {name: summary.site_finding(result, name) for name in result.sites}
    comparisons = [comparison_data(*own, labels) for own in outputs.comparisons.items()]
    observables = [observable_data(*own) for own in outputs.observables.items()]
    extras = {"name": record["name"], "comparisons": comparisons, "observables": observables}
    verdicts = {f"Site {name}": verdict for name, verdict in sites.items()}
    extras["studies"] = studies = _studies(outputs.studies)
    verdicts |= {
        own["subject"]: own["verdict"] for own in chain(comparisons, observables, *studies.values())
    }
    record["other_findings"] = [{"subject": k, "verdict": v} for k, v in verdicts.items()]
    everyone = list(map(Residue.parse, result.residues.residue))
    selected = ~result.residues.reason.str.contains(NOT_SELECTED).to_numpy()
    return _render(
        "report.html",
        data=page_data(result, graph) | extras,
        compact=compact,
        result=result,
        provenance=record,
        network=graph,
        asked=network,
        outputs=outputs,
        selection="" if selected.all() else as_ranges(everyone, selected),
        ranges=lambda labels: as_ranges(everyone, result.residues.residue.isin(labels).to_numpy()),
        favour=favour,
        kinds=kinds,
        references=[line.split(": ", 1) for line in _asset("references.txt").splitlines()],
        settings=effective(record["settings"], kinds, has_distances),
        effective=lambda settings: effective(settings, kinds, False),
        line=as_line,
        sites=sites,
        ligands=summary.ligand_lines(result),
        methyls=summary.methyl_agreement(result),
        analysed=summary.analysed(result.summary),
        findings=summary.findings(result),
        adequacy=adequacy(result),
        sampling_warnings=sampling_warnings(result),
        has_curve=len(disjoint_parts(result)) > 0,
        strength_text=summary.strength_text,
        has_strength=result.pairs.strength.notna().any(),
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
            "frames": SAMPLE_FRAMES,
            "transitions": FEWEST_TRANSITIONS,
            "redraws": REDRAWS,
            "top": top_count(len(result.pairs)),
        },
    )


def write_index(results_folder: str | Path) -> None:
    """Write ``index.html``, which links the report of each result in the folder."""
    proteins = []
    for path in sorted(Path(results_folder).glob("*/provenance.json")):
        if not path.with_name("report.html").exists():
            continue
        record = {"other_findings": []} | read_json(path)
        link = f"{quote(path.parent.name, safe='')}/report.html"
        proteins.append(record | {"link": link, "analysed": summary.analysed(record["summary"])})
    write_text(Path(results_folder, "index.html"), _render("index.html", proteins=proteins))
