"""What differs between two states, in words, and the order in which the residues switch."""

from itertools import groupby

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import bdtrc, erf

from rescca.ensemble import Dihedrals, spread
from rescca.kernel import BOUND
from rescca.protein import Residue
from rescca.studies.nmr.rotamers import STAGGERED
from rescca.support import Array
from rescca.variables import Variable, staggered_well

WELLS = ("plus", "trans", "minus")
SYMBOLS = {"phi": "φ", "psi": "ψ", "chi": "χ", "tor": "τ"}

# The order is read from up to this many transitions, within this many frames of each.
TIMED, REACH = 200, 500


def _turn(variable: Variable, parent: str, degrees: Array, weights: Array) -> tuple[float, str]:
    """How much of an angle's density moves between two states, and from which peak to which."""
    period = int(variable.period) // variable.fold
    counts = [np.bincount(degrees.round().astype(int) % period, own, period) for own in weights]
    first, second = gaussian_filter1d(counts, 8, mode="wrap")
    peaks = np.array([np.argmax(first * (first > second)), np.argmax(second * (second > first))])
    names = [f"{(peak + 180) % 360 - 180}°".replace("-", "−") for peak in peaks]
    kind, number, wells = variable.name[:3], variable.name[3:], staggered_well(peaks)
    if kind == "chi" and parent != "PRO" and int(number) <= STAGGERED.get(parent, 4):
        names = [WELLS[well] for well in wells] if np.ptp(wells) else names
    moved = np.abs(first - second).sum() / 2
    verb = "goes" if moved > 0.5 else "leans"
    return moved, f"{SYMBOLS[kind]}{number} {verb} from {names[0]} to {names[1]}"


def _shift(variable: Variable, vectors: Array, weights: Array) -> tuple[float, str]:
    """The same for a position or a ligand's axes, taken as Gaussian."""
    means = weights @ vectors
    widths = np.sqrt(np.abs(weights @ vectors**2 - means**2).sum(axis=1))
    if variable.kind == "place" and widths.min() < BOUND[0] < BOUND[1] < widths.max():
        return 1.0, "leaves its place" if widths.argmax() else "comes to rest"
    distance = np.linalg.norm(means[1] - means[0])
    moved = erf(distance / (widths.mean() + 1e-9) / 2)
    return moved, f"moves by {distance:.1f} Å" if variable.unit else "turns"


def in_words(dihedrals: Dihedrals, label: str, values: Array, weights: Array) -> str:
    """Such as ``Trp 215 χ1 goes from trans to plus``, for the variable that changes most.

    `values` (n, variables) are the residue's, and `weights` (2, n) the two states', of sum 1 each.
    """
    variables, parent, options = dihedrals.variables(label), dihedrals.parents[label], []
    for _, group in groupby(range(len(variables)), lambda i: variables[i].kind):
        if variables[(columns := list(group))[0]].period:
            options += [_turn(variables[i], parent, values[:, i], weights) for i in columns]
        else:
            options.append(_shift(variables[columns[0]], values[:, columns], weights))
    residue = Residue.parse(label)
    name = residue.name.title() if parent else residue.name
    chain = f"{residue.chain}:" * any(
        not a.startswith(f"{residue.chain}:") for a in dihedrals.spans
    )
    return f"{name} {chain}{residue.number}{residue.insertion} {max(options)[1]}"


def switch_times(poses: Array, evidence: Array, stays: Array) -> Array:
    """Shape (transitions, residues): how many frames after its state each residue switches.

    `evidence` is each pose's log-odds for the new state, and `poses` (n, residues) are in order of
    time. A row of `stays` holds the frames at which the old state starts, the new one starts, and
    that ends. A residue switches where the running sum of its evidence is lowest.
    """
    lags = []
    for start, now, stop in stays[spread(len(stays), TIMED)]:
        low, high = max((start + now) // 2, now - REACH), min((now + stop + 1) // 2, now + REACH)
        sums = np.pad(evidence[poses[low:high]].cumsum(axis=0), ((1, 0), (0, 0)))
        lags.append(low + sums.argmin(axis=0) - now)
    return np.reshape(lags, (len(lags), poses.shape[1]))


def switching_order(lags: Array, change: Array, labels: Array) -> pd.DataFrame:
    """From `switch_times`: each residue's `order`, median `lag`, and which it comes `after`.

    One follows another if it is later in most transitions, by a sign test at 5% over all pairs.
    A residue that shows its state in a share c of the frames, its `change`, may seem 1/c − 1 frames
    early or late, so only a longer lead counts.
    """
    blur, count = 1 / change - 1, len(change)
    later = np.sum(lags[:, :, None] - lags[:, None] > np.round(blur + blur[:, None]), axis=0)
    follows, order = bdtrc(later - 1, len(lags), 0.5) * count**2 < 0.05, np.ones(count)
    for _ in range(count):
        order = 1 + np.max(follows * order, axis=1, initial=0)
    order[~(follows | follows.T).any(axis=1)] = np.nan
    lag = np.where(np.isnan(order), np.nan, np.median(lags, axis=0) if len(lags) else 0)
    after = [" ".join(labels[row]) for row in follows]
    columns = {"residue": labels, "change": change, "lag": lag, "after": after}
    return pd.DataFrame(columns).assign(order=pd.array(order, "Int64"))
