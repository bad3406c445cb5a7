"""A scan, in words, tables and figures."""

from collections.abc import Iterator

import pandas as pd

from rescca.report import palette
from rescca.report.figures.scan import draw_measured, draw_scan
from rescca.report.figures.style import captioned
from rescca.report.sections.section import Drawing, Group, Section
from rescca.report.summary import MOST_MEMBERS, TOP_PAIRS
from rescca.studies import DISTANT, Strains
from rescca.support import counted, file_name, listing

_COLUMNS = (
    "The score adds the logarithms of strain and packing, each in standard deviations. Strain is "
    "how much the residue's contacts change the site's shape, with a mean of 1. Excess is the "
    "strain over what distance and packing predict: near 1, a high scorer is just buried and "
    "close. The baseline is the score with closeness in place of strain. Exposure is in Å²."
)


def _named(rows: pd.DataFrame) -> str:
    return ", ".join(
        f"{row.residue} ({row.distance:.0f} Å, excess {row.excess:.1f})".replace("nan)", "unknown)")
        for row in rows.head(TOP_PAIRS).itertuples()
    )


def _findings(scan: Strains) -> Iterator[str]:
    table = scan.residues.dropna(subset="score")
    if "strain_low" in table and (unsure := int((table.strain_low <= 0).sum())):
        yield (
            f"With these frames, the strain of {unsure:,} of {len(table):,} residues cannot be "
            "told from 0, so they rank by packing alone. A scan of one structure has no such noise."
        )
    if len(distant := table[table.distance > DISTANT]):
        yield f"Highest beyond {DISTANT:g} Å of the site: {_named(distant)}."
    yield f"Highest of all {len(table):,} residues: {_named(table)}."
    alike = table.score.rank().corr(table.baseline.rank())
    yield f"Packing and distance alone match this order with a rank correlation of {alike:z.2f}."
    if len(strained := distant[(distant.score > 0) & (distant.excess > 2)]):
        yield f"Distant, with over twice the strain that those two predict: {_named(strained)}."
    for number, own in enumerate(scan.clusters[:3], start=1):
        yield f"Candidate site {number} on the surface: {listing(own, 8)}."
    if scan.correlations is not None:
        found = ", ".join(
            f"{row.predictor} {row.spearman:z.2f}" for row in scan.correlations.itertuples()
        )
        count = counted(scan.correlations.residues[0], "measured residue")
        yield f"Spearman correlation with {count}: {found}."
    yield f"The site is {listing(scan.site, MOST_MEMBERS)}."
    for what, labels in (
        ("Left out as its partner", scan.partner),
        ("Cofactors in the model", scan.cofactors),
    ):
        if labels:
            yield f"{what}: {listing(labels)}."


def scan_section(scan: Strains) -> Section:
    """See `Section`."""
    stem, subject = f"scan/{file_name(scan.name)}", f"Scan of {scan.name}"
    figures = {
        stem: Drawing((6.8, 4.2), f"{subject}: score and distance", captioned(draw_scan, scan))
    }
    if scan.correlations is not None:
        figures[f"{stem}/measured"] = Drawing(
            (6.8, 2.7), f"{subject}: measured effects", lambda f: draw_measured(f, scan)
        )
    scores = (
        scan.residues.dropna(subset="score")
        .set_index("residue")
        .score.rename("Score above the mean")
    )
    groups = [Group("site", "The site", ", ".join(scan.site), scan.site, palette.ORANGE)]
    if scan.partner:
        groups.append(
            Group(
                "partner",
                "Its partner, which is no part of the model",
                listing(scan.partner),
                scan.partner,
                palette.PARTNER,
            )
        )
    for number, own in enumerate(scan.clusters, start=1):
        title = f"Candidate site {number}, mean score {scores[own].mean():z.1f}"
        groups.append(Group(f"cluster_{number}", title, ", ".join(own), own))
    covariance = "an elastic network of two beads a residue, built on one structure"
    if scan.conformations > 1:
        covariance = f"{scan.conformations:,} conformations, multiplied between blocks of time"
    method = (
        f"The residues outside the site “{scan.name}” ({', '.join(scan.site)}) were scored by the "
        "sum of the standardized logarithms of their packing and their strain: the squared "
        "covariances between the lengths of their side chain's contacts and the distances within "
        f"the site, weighted by the contacts' stiffness. The covariances came from {covariance}."
    )
    return Section(
        "scan",
        scan.name,
        subject,
        list(_findings(scan)),
        method,
        scan.warnings,
        {stem: scan.residues},
        figures,
        {
            "Residues, best first": (
                scan.residues.drop(columns=["strain_low", "strain_high"], errors="ignore"),
                _COLUMNS,
            )
        },
        scan.structure,
        stem,
        scores,
        groups,
        ["scan.pdb", *(f"measured.{end}" for end in ("png", "svg", "pdf"))],
    )
