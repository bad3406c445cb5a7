"""The files of a comparison, and what it found in words."""

from pathlib import Path

import pandas as pd

from rescca.report.figures.comparison import write_comparison_figures
from rescca.report.files.provenance import FORMAT_VERSION
from rescca.report.files.tables import write_csv
from rescca.report.summary import indented, q_text, residue_finding
from rescca.significance import SUPPORTED_Q
from rescca.studies import Differences
from rescca.support import counted, file_name, write_json


def write_comparison(comparison: Differences, key: str, folder: Path) -> None:
    """Write the tables, ``summary.json`` and the figures. ``docs/comparing.md`` lists them."""
    folder = folder / "compare" / file_name(key)
    residues, names = comparison.residues, comparison.names
    write_csv(residues, folder / "residues.csv")
    write_csv(comparison.pairs, folder / "pairs.csv")
    write_csv(comparison.tsybakov, folder / "tsybakov.csv")
    distributions = comparison.distributions.round(6)
    distributions["state"] = [names[state] for state in distributions.state]
    write_csv(distributions, folder / "distributions.csv")
    mutated, unmatched = (residues[residues.status == kind] for kind in ("mutated", "unmatched"))
    facts = {
        "format_version": FORMAT_VERSION,
        "names": list(names),
        "regularization": comparison.settings["regularization"],
        "direct_regularization": comparison.settings["direct_regularization"],
        **comparison.summary,
        "mutated": mutated[["residue", "other_residue"]].to_numpy().tolist(),
        "unmatched": [list(filter(None, unmatched[side])) for side in ("residue", "other_residue")],
        "settings": comparison.settings,
        "warnings": comparison.warnings,
    }
    write_json(facts, folder / "summary.json")
    write_comparison_figures(comparison, folder)


def _pair_line(pairs: pd.DataFrame) -> str:
    found = pairs[(pairs.q < SUPPORTED_Q) | pairs.q.isna()]
    if found.empty:
        return f"No direct coupling changes at q < {SUPPORTED_Q}."
    top = found.iloc[0]
    change = f"{top.residue_a} – {top.residue_b}, {top.direct_first:.2f} → {top.direct_second:.2f}"
    if pd.isna(top.q):
        return f"Largest change in direct coupling: {change}."
    verb = "changes" if len(found) == 1 else "change"
    return f"{counted(len(found), 'direct coupling')} {verb}. Largest: {change}, {q_text(top.q)}."


def coverage(comparison: Differences) -> str:
    """How many residues were compared, how they were matched, and how many have no match."""
    residues, summary = comparison.residues, comparison.summary
    compared, status = int(residues.separation.notna().sum()), residues.status.value_counts()
    words = [f"{counted(compared, 'residue')} compared"]
    if "visits" in summary:
        return f"{words[0]}, over {counted(summary['visits'], 'visit')}"
    words += [f"{status[kind]:,} {kind}" for kind in ("mutated", "unmatched") if kind in status]
    return f"{', '.join(words)} (matched by {summary['matched_by']})"


def comparison_findings(comparison: Differences) -> list[str]:
    """A line on the residues, and one on the couplings."""
    compared = comparison.residues.dropna(subset="separation")
    top = compared[~(compared.q >= SUPPORTED_Q)][:3].itertuples()
    best = "Best separation: " + ", ".join(f"{row.residue} ({row.separation:.2f})" for row in top)
    return [residue_finding(compared, "differs", "differ", best), _pair_line(comparison.pairs)]


def comparison_summary(comparison: Differences) -> str:
    """Three lines and any warnings, without a final line break."""
    heading = f"{' → '.join(comparison.names)}: {coverage(comparison)}."
    return indented(heading, comparison_findings(comparison), comparison.warnings)
