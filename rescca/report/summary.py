"""A result in plain words, for the terminal and the top of the report."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from rescca.checks import FEW_INDEPENDENT, FEW_SAMPLES, top_count
from rescca.significance import STRIKING, SUPPORTED_Q
from rescca.studies import Couplings
from rescca.support import Concern, Note, counted, listing

TOP_PAIRS, MOST_MEMBERS = 5, 40
WIDTH = 100

# Parts of an ensemble whose direct scores correlate less than this do not give one ranking.
AGREEING = 0.7


class Headline(NamedTuple):
    """A sentence, and the pairs to list under it, ranked by `score`."""

    sentence: str
    score: str
    pairs: pd.DataFrame


class Adequacy(NamedTuple):
    """Whether the data is enough: ``good``, ``limited`` or ``unknown``, and why."""

    level: str
    verdict: str
    detail: str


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
        top = dependent.nlargest(TOP_PAIRS, "dependence")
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
    if (table.dependence_q < SUPPORTED_Q).mean() <= 0.5 or not _ranked(table).any():
        return text
    supported = table[table.dependence_q < SUPPORTED_Q]
    best = supported.nlargest(TOP_PAIRS, ["percentile", "dependence"]).residue.tolist()
    text += f" As most residues depend on it, go by their percentiles. Highest: {listing(best)}."
    pairs = result.site_pairs[_ranked(result.site_pairs)]
    for row in pairs[pairs.site_a == site].itertuples():
        text += f" Site {row.site_b} is at percentile {row.percentile:.0f} of like groups."
    return text


def _ranked(table: pd.DataFrame) -> pd.Series:
    """Which rows have a percentile. Those of earlier releases have none."""
    return table.reindex(columns=["percentile"]).percentile.notna()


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


def forecast(result: Couplings) -> str:
    """What doubling the run would likely add, as a sentence after a space, or nothing."""
    growth = result.summary.get("growth")
    if not growth or not growth["now"]:
        return ""
    if not (gain := growth["doubled"] - growth["now"]):
        return " Half the data would find as many direct pairs, so twice as much would add few."
    return f" Twice the data would likely add about {counted(gain, 'direct pair')}."


def adequacy(result: Couplings) -> Adequacy:
    """Judge the sampling by the effective sample sizes and by whether its parts agree."""
    samples = result.residues.effective_samples.dropna()
    slow = int((samples < FEW_INDEPENDENT).sum())
    detail = f"The median residue has {counted(round(samples.median()), 'independent sample')}"
    detail += f"; {slow:,} of {len(samples):,} have fewer than {FEW_INDEPENDENT}." if slow else "."
    agreement = result.agreement.dropna(subset=["direct_correlation", "direct_overlap"])
    top, found = top_count(len(result.pairs)), int((result.pairs.direct_q < SUPPORTED_Q).sum())
    if len(agreement):
        worst = agreement.loc[agreement.direct_correlation.idxmin()]
        shared = round(worst.direct_overlap * top)
        detail += (
            f" {worst.comparison.capitalize()}: direct scores correlate at "
            f"{worst.direct_correlation:z.2f}, with {shared} of the top {top} in common."
        )
    detail += forecast(result)
    if result.summary["kish_size"] < FEW_SAMPLES or slow >= len(samples) / 4:
        return Adequacy("limited", "The data is thin: real couplings may be missed.", detail)
    if {Note(text).kind for text in result.warnings} - {Concern.INPUT, Concern.SHARED}:
        return Adequacy("limited", "Read the warnings before you rely on this result.", detail)
    if not len(agreement):
        return Adequacy("unknown", "Whether the ranking has settled was not checked.", detail)
    if not found:
        verdict = "The sampling shows no fault, but weaker couplings would need more data."
        return Adequacy("unknown", verdict, detail)
    # Chance levels differ between residues alike in every part, so a correlation is not enough.
    if worst.direct_correlation < AGREEING or shared < min(found, top) / 2:
        return Adequacy("limited", "The ranking has not settled: go by the q-values.", detail)
    return Adequacy("good", "The data is enough to rank the stronger couplings.", detail)


def pair_evidence(pair: Any, score: str) -> str:
    """A row of `pairs` as its score, chance level, q-value and distance."""
    parts = [f"{score} {getattr(pair, score):.3f}"]
    if pd.notna(q := getattr(pair, f"{score}_q")):
        parts[0] += f" (chance {getattr(pair, f'{score}_null'):.3f})"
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
        f"{enough.verdict} {enough.detail}",
        methyl_agreement(result),
    ]
    return indented("\n".join(lines), list(filter(None, rest)), result.warnings)
