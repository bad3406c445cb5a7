"""A panel of ensembles, in words, tables and figures."""

from collections.abc import Iterator

from rescca.report.figures.panel import draw_dendrogram, draw_variants
from rescca.report.figures.style import captioned
from rescca.report.sections.section import Drawing, Group, Section
from rescca.report.summary import q_text
from rescca.significance import SUPPORTED_Q
from rescca.studies import Variants
from rescca.support import listing

METHOD = (
    "The separation of two ensembles of the panel is the held-out R² of a kernel ridge regression "
    "of the ensemble on the residues that differ at q < 0.05. Their p-value is the smallest q of "
    "their residues, and their tree is by average linkage."
)
_PAIRS = (
    "Separation is 0 where no residue differs significantly, and 1 for no overlap. Only such "
    "residues count, since slow ones separate any two runs by chance."
)


def _findings(found: Variants) -> Iterator[str]:
    pairs = found.pairs.dropna(subset="separation").sort_values("separation")
    count = f"{(pairs.q < SUPPORTED_Q).sum()} differ at q < {SUPPORTED_Q}"
    tested = bool(pairs.q.notna().any())
    yield f"Of {len(pairs)} pairs of ensembles, {count if tested else 'none was tested'}."
    for title, row in zip(("Most", "Least"), pairs.iloc[[0, -1]].itertuples(), strict=True):
        if (pairs.separation == row.separation).sum() > 1:
            continue
        evidence = f"separation {row.separation:.2f}" + f", {q_text(row.q)}" * tested
        yield f"{title} alike: {row.first} and {row.second} ({evidence})."


def panel_section(found: Variants) -> Section:
    """See `Section`."""
    (first, *others), groups = found.residues.columns, []
    for number, name in enumerate(others, start=2):
        own = found.residues[name][found.residue_q[name] < SUPPORTED_Q].sort_values(ascending=False)
        text = listing(list(own.index), 12) or "No residue differs significantly."
        groups.append(Group(f"variant_{number}", f"{name} against {first}", text, list(own.index)))
    size, table = (6.8, 1.7 + 0.25 * len(others)), found.residues.reset_index(allow_duplicates=True)
    return Section(
        "panel",
        "panel",
        "Panel",
        list(_findings(found)),
        METHOD,
        found.warnings,
        {"compare/panel": found.pairs, "compare/panel-residues": table},
        {
            "compare/panel": Drawing(
                size, "Which ensembles are alike", captioned(draw_dendrogram, found)
            ),
            "compare/panel-residues": Drawing(
                size, f"Where they differ from {first}", captioned(draw_variants, found)
            ),
        },
        {"Pairs of ensembles": (found.pairs, _PAIRS)},
        found.structure,
        "compare/panel-viewers",
        found.residues.max(axis=1).rename("Largest separation"),
        groups,
    )
