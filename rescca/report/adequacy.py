"""Whether the data is enough: the verdict, its reason, and what to do."""

from typing import NamedTuple

import pandas as pd

from rescca.checks import AGREEING, FEW_INDEPENDENT, FEW_SAMPLES, top_count
from rescca.significance import SUPPORTED_Q
from rescca.studies import Couplings
from rescca.support import Concern, Note, counted


class Adequacy(NamedTuple):
    """The `level` is ``good``, ``limited`` or ``unknown``."""

    level: str
    verdict: str
    reason: str
    advice: str


def agreement_of(parts: pd.DataFrame) -> pd.Series:
    """For the rows of `agreement` or `convergence`: the lower of the two scores' correlations."""
    return parts[["direct_correlation", "dependence_correlation"]].min(axis=1)


def _chance_free(result: Couplings, table: pd.DataFrame) -> pd.DataFrame:
    """A table of agreement; without rows for earlier releases, which counted chance in."""
    return table if "share" in result.convergence else table[:0]


def disjoint_parts(result: Couplings) -> pd.DataFrame:
    """The `frames` and `agreement` of its parts."""
    table = _chance_free(result, result.convergence)
    return table[["frames"]].assign(agreement=agreement_of(table)).dropna()


def sampling_warnings(result: Couplings) -> list[Note]:
    """Those that limit the result."""
    notes = map(Note, result.warnings)
    return [own for own in notes if own.kind not in (Concern.INPUT, Concern.SHARED)]


def _forecast(result: Couplings) -> str:
    """What doubling the run would likely add, as a sentence after a space, or nothing."""
    growth = result.summary.get("growth")
    if not growth or not growth["now"]:
        return ""
    if not (gain := growth["doubled"] - growth["now"]):
        return " Half the data would find as many direct pairs, so twice as much would add few."
    return f" Twice the data would likely add about {counted(gain, 'direct pair')}."


def _more(result: Couplings) -> str:
    """How to get more data."""
    if result.summary["kish_size"] < min(FEW_SAMPLES, result.summary["conformations"] / 2):
        return "Weight the frames more gently, or sample the weighted ensemble itself"
    stored = (result.record or {}).get("settings", {}).get("sampling")
    if stored or (result.dihedrals and result.dihedrals.energies is not None):
        return "Raise `sampling.conformations`"
    if result.summary["conformations"] < FEW_SAMPLES:
        return "Give thousands of conformations, or name these under `structure` to sample more"
    return "Run longer, or add replicas"


def adequacy(result: Couplings) -> Adequacy:
    """Judge the sampling by the effective sample sizes and by whether its parts agree."""
    samples, more = result.residues.effective_samples.dropna(), _more(result)
    slow = int((samples < FEW_INDEPENDENT).sum())
    reason = f"The median residue has {counted(round(samples.median()), 'independent sample')}"
    reason += f"; {slow:,} of {len(samples):,} have fewer than {FEW_INDEPENDENT}." if slow else "."
    parts = _chance_free(result, result.agreement).assign(r=agreement_of)
    parts = parts.dropna(subset=["r", "direct_overlap"])
    top, found = top_count(len(result.pairs)), int((result.pairs.direct_q < SUPPORTED_Q).sum())
    if len(parts):
        worst = parts.loc[parts.r.idxmin()]
        shared = round(worst.direct_overlap * top)
        reason += (
            f" {worst.comparison.capitalize()}: scores agree at {worst.r:z.2f}, where {AGREEING} "
            "is enough" + f", and {shared} of the top {top} pairs are the same" * (top > 1) + "."
        )
    if result.summary["kish_size"] < FEW_SAMPLES or slow >= len(samples) / 4:
        judged = "limited", "The data is thin: real couplings may be missed.", f"{more}."
    elif limits := sampling_warnings(result):
        kinds = "; ".join(dict.fromkeys(own.kind.lower() for own in limits))
        verdict = f"Read the warnings before you rely on this result: {kinds}."
        judged = "limited", verdict, "Each warning says what to do."
    elif not len(parts):
        verdict = "Whether the ranking has settled was not checked."
        advice = "That needs three moving residues, `shifts` above 0, and a run of this release."
        judged = "unknown", verdict, advice
    elif not found:
        verdict = "The sampling shows no fault, but no coupling is strong enough to be seen in it."
        judged = "unknown", verdict, f"{more} to find weaker ones."
    elif worst.r < AGREEING or shared < min(found, top) / 2:
        advice = f"Go by the q-values and the intervals, and not by rank. {more} to settle it."
        judged = "limited", "The findings stand, but their order has not settled.", advice
    else:
        advice = "Go by the strengths. Pairs whose intervals overlap may still change places."
        judged = "good", "The data is enough to rank the stronger couplings.", advice
    return Adequacy(judged[0], judged[1], reason, judged[2] + _forecast(result))
