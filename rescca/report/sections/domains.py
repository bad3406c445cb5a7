"""The domains, in words, tables and figures."""

from collections.abc import Iterator

from rescca.report import palette
from rescca.report.figures.domains import draw_domains
from rescca.report.figures.style import captioned
from rescca.report.sections.section import Drawing, Group, Section
from rescca.studies import Bodies
from rescca.support import counted

METHOD = (
    "Rigid domains were found by clustering the variances of the distances between Cα atoms, less "
    "each atom's own jitter, in up to 200 conformations."
)
_PAIRS = (
    "Rotation is the range of their turn against each other, in degrees. Fluctuation is that of "
    "the distances between them, in Å. Couplings are the significant direct ones in contact."
)


def _findings(found: Bodies) -> Iterator[str]:
    loose = int((found.residues.domain == 0).sum())
    rest = f", and {counted(loose, 'residue')} in none" * (loose > 0)
    yield f"{counted(len(found.table), 'rigid domain')}{rest}."
    for own in found.table.itertuples():
        yield f"Domain {own.domain}: {own.residues}."
    for pair in found.pairs.nlargest(6, "rotation").itertuples() if len(found.pairs) else ():
        hinges = f" about {pair.hinges}" * bool(pair.hinges)
        yield f"Domains {pair.first} and {pair.second} turn by {pair.rotation:.0f}°{hinges}."


def domains_section(found: Bodies) -> Section:
    """See `Section`."""
    colours = [*palette.CATEGORICAL[1:], *[palette.MUTED] * len(found.table)]
    groups = [
        Group(f"domain_{i + 1}", title, found.table.residues[i], labels, colours[i])
        for i, (title, labels) in enumerate(found.members.items())
    ]
    if hinges := found.residues.residue[found.residues.hinge].tolist():
        groups.append(Group("hinges", "Hinges", ", ".join(hinges), hinges, palette.INK))
    drawing = Drawing((6.8, 5.8), "Domains", captioned(draw_domains, found))
    return Section(
        "domains",
        "domains",
        "Domains",
        list(_findings(found)),
        METHOD,
        [],
        {"domains": found.residues, "domains/sizes": found.table, "domains/pairs": found.pairs},
        {"domains": drawing},
        {
            "Between the domains": (found.pairs, _PAIRS),
            "Residues": (found.residues, "Domain 0 is none."),
        },
        found.structure,
        "domains",
        found.residues.query("domain > 0").set_index("residue").domain.rename("Domain"),
        groups,
    )
