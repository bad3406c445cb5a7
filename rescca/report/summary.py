"""A result in plain words, for the terminal and the top of the report."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from rescca.report.adequacy import adequacy
from rescca.significance import STRIKING, SUPPORTED_Q
from rescca.studies import Couplings
from rescca.support import counted, listing

TOP_PAIRS, MOST_MEMBERS = 5, 40
WIDTH = 100


class Headline(NamedTuple):
    """A sentence, and the pairs to list under it, with the `score` whose test they passed."""

    sentence: str
    score: str
    pairs: pd.DataFrame


def q_text(q: float) -> str:
    """Such as ``q = 0.012`` or ``q < 0.001``."""
    return "q < 0.001" if q < 0.001 else f"q = {q:.3f}"


def analysed(summary: Mapping[str, Any]) -> str:
    """What was analysed, from `Couplings.summary`."""
    frames = summary["conformations"]
    text = f"{counted(summary['residues'], 'residue')} in {counted(frames, 'conformation')}"
    if summary["replicas"] > 1:
        text += f" from {summary['replicas']:,} replicas"
    if summary["kish_size"] < 0.99 * frames:
        text += f", which the weights make count as {summary['kish_size']:,.0f}"
    return text


def too_rare(pairs: pd.DataFrame) -> str:
    """The strongest pairs that switch together too seldom to test, after a space; or nothing."""
    rare = pairs[(pairs.evidence == "few transitions") & (pairs.dependence > STRIKING)]
    rare = rare[rare.transitions > 0].sort_values("dependence", ascending=False)
    names = [
        f"{row.residue_a} – {row.residue_b} (dependence {row.dependence:.2f}, "
        f"{counted(row.transitions, 'transition')})"
        for row in rare.itertuples()
    ]
    text = " Too few transitions to test, so either real or chance: "
    return f"{text}{listing(names, 3)}." if names else ""


def _are(rows: pd.DataFrame) -> str:
    return "is" if len(rows) == 1 else "are"


def findings(result: Couplings) -> Headline:
    """The strongest pairs that the data supports, or that there is none."""
    pairs = result.pairs
    if pairs.direct_q.isna().all():
        why = "as the warning explains" if result.settings["shifts"] else "with shifts: 0"
        sentence = f"Significance was not tested, {why}, so even the top scores may be chance."
        return Headline(sentence, "direct", pairs.head(TOP_PAIRS))
    direct = pairs[pairs.direct_q < SUPPORTED_Q]
    dependent = pairs[pairs.evidence == "dependent"]
    level, total = f"at q < {SUPPORTED_Q}", counted(len(pairs), "pair")
    rare = too_rare(pairs)
    if len(direct):
        sentence = f"{len(direct):,} of {total} {_are(direct)} directly coupled {level}"
        if len(dependent):
            sentence += f"; {len(dependent):,} more {_are(dependent)} dependent"
        return Headline(f"{sentence}.{rare}", "direct", direct.head(TOP_PAIRS))
    if len(dependent):
        sentence = f"No direct coupling is significant {level}, but {len(dependent):,} of {total}"
        top = dependent.head(TOP_PAIRS)
        return Headline(f"{sentence} {_are(dependent)} dependent.{rare}", "dependence", top)
    rest = f".{rare}" if rare else ": chance can explain even the highest scores."
    return Headline(f"No pair is significant {level}{rest}", "direct", pairs.head(0))


def residue_finding(residues: pd.DataFrame, singular: str, plural: str, best: str) -> str:
    """How many of a table's residues differ between states or follow an observable, by its `q`."""
    count, level = int((residues.q < SUPPORTED_Q).sum()), f"at q < {SUPPORTED_Q}"
    if residues.q.isna().all():
        return f"Not tested, so any of this may be chance. {best}."
    if not count:
        return f"No single residue {singular} {level}."
    verb = singular if count == 1 else plural
    return f"{count:,} of {counted(len(residues), 'residue')} {verb} {level}. {best}."


def site_finding(result: Couplings, site: str) -> str:
    """What is coupled to a site."""
    table = result.sites[site]
    if table.direct_q.isna().all():
        return f"Not tested. The highest direct scores: {listing(table.residue[:3].tolist())}."
    direct = table.residue[table.direct_q < SUPPORTED_Q].tolist()
    more = int((table.evidence == "dependent").sum())
    found = f"{counted(len(direct), 'residue')} ({listing(direct, 4)})" if direct else "no residue"
    rest = f"; dependent on {more:,}{' more' if direct else ''}" if more else ""
    text = f"Directly coupled to {found} at q < {SUPPORTED_Q}{rest}."
    if (table.dependence_q < SUPPORTED_Q).mean() <= 0.5 or table.percentile.isna().all():
        return text
    supported = table[table.dependence_q < SUPPORTED_Q]
    best = supported.nlargest(TOP_PAIRS, ["percentile", "dependence"]).residue.tolist()
    text += f" As most residues depend on it, go by their percentiles. Highest: {listing(best)}."
    pairs = result.site_pairs.dropna(subset="percentile")
    for row in pairs[pairs.site_a == site].itertuples():
        text += f" Site {row.site_b} is at percentile {row.percentile:.0f} of like groups."
    return text


def ligand_lines(result: Couplings) -> list[str]:
    """For each ligand, the places at which it is described."""
    lines = []
    for ligand, places in groupby(result.summary.get("places", ()), itemgetter("ligand")):
        parts = [
            f"{', '.join(place['residues']) or 'a place'} ({place['share']:.0%} of the frames)"
            for place in places
        ]
        lines.append(f"{ligand} counts as bound at {'; and at '.join(parts)}.")
    return lines


def methyl_agreement(result: Couplings) -> str:
    """How the ensemble's order parameters agree with measured ones, if any were given."""
    table = result.order_parameters
    if table is None or "measured" not in table:
        return ""
    both, given = table.dropna(subset=["s2", "measured"]), int(table.measured.notna().sum())
    text = f"The ensemble predicts {len(both):,} of {counted(given, 'measured order parameter')}"
    if len(both) < 3 or not both.s2.std() * both.measured.std():
        return f"{text}: too few to judge it by."
    error = ((both.s2 - both.measured) ** 2).mean() ** 0.5
    return (
        f"{text}, with a correlation of {both.s2.corr(both.measured):z.2f} and an RMS error of "
        f"{error:.2f}. Its mean S² is {both.s2.mean():.2f}, against {both.measured.mean():.2f}."
    )


def strength_text(row: Any) -> str:
    """Such as ``0.43 (0.31 to 0.52)``, or nothing where none was measured."""
    text = f"{row.strength:.2f} ({row.strength_low:.2f} to {row.strength_high:.2f})"
    return text if pd.notna(row.strength) else ""


def pair_evidence(pair: Any, score: str) -> str:
    """A row of `pairs` as its strength or else its score, its q-value and its distance."""
    strength = strength_text(pair)
    parts = [f"strength {strength}" if strength else f"{score} {getattr(pair, score):.3f}"]
    if pd.notna(q := getattr(pair, f"{score}_q")):
        parts.append(q_text(q))
    if pd.notna(pair.distance):
        parts.append(f"{pair.distance:.1f} Å")
    return ", ".join(parts)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="    ")


def indented(heading: str, lines: Sequence[str], warnings: Sequence[str]) -> str:
    """A heading over wrapped lines and warnings, without a final line break."""
    body = [*lines, *(f"Warning: {warning}" for warning in warnings)]
    return "\n".join([heading, *map(_wrapped, body)])


def terminal_summary(result: Couplings, name: str) -> str:
    """The lines that a run ends with and a notebook shows, without a final line break."""
    found, enough = findings(result), adequacy(result)
    lines = [f"{name}: {analysed(result.summary)}.", _wrapped(found.sentence)]
    names = [f"{pair.residue_a} – {pair.residue_b}" for pair in found.pairs.itertuples()]
    for text, pair in zip(names, found.pairs.itertuples(), strict=True):
        lines.append(f"    {text:{max(map(len, names))}}  {pair_evidence(pair, found.score)}")
    sites = [
        f"Site {k} ({listing(members, MOST_MEMBERS)}). {site_finding(result, k)}"
        for k, members in result.site_members.items()
    ]
    rest = [
        *ligand_lines(result),
        *sites,
        " ".join(enough[1:]),
        methyl_agreement(result),
    ]
    return indented("\n".join(lines), list(filter(None, rest)), result.warnings)
