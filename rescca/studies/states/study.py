"""The record of the states, from the pairs that an analysis found to be dependent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rescca.ensemble import Core, Dihedrals, arrange, kish_size, own_core, refitted, replica_of
from rescca.kernel import Stream
from rescca.protein import Structure, find_members
from rescca.settings import StateCounting
from rescca.significance import SUPPORTED_Q, Sample
from rescca.studies.pairs.couplings import Couplings, frames_of
from rescca.studies.states.mixture import MOST_STATES
from rescca.studies.states.model import Reading, StateModel, fit_states
from rescca.studies.states.modes import shared_modes
from rescca.studies.states.tables import Visits
from rescca.support import Array, Concern, File, InputError, counted, listing

FEWEST_FRAMES = 50

# A false pair of slow residues correlates enough to make states. So a pair whose chance level is
# above this needs this q-value.
SLOW_PAIR, SLOW_Q = 0.25, 0.005

# Q-values are withheld where most pairs look coupled, as in folding, and there states matter most.
UNTESTED = Concern.WITHHELD.note(
    "every pair counted as dependent, so slow residues that move alone may have made states too. "
    "Check that each change has residues that belong together."
)

STUCK = Concern.STUCK.note(
    "some residues keep to a well of their own in each replica. Whether they do so together cannot "
    "be tested, so they make no states. Run until they cross their barriers."
)


@dataclass(frozen=True, eq=False, repr=False)
class Occupancy:
    """States count from 1 by falling population, replicas from 1, and frames from 0 in each.

    Attributes
    ----------
    frames, table, residues
        A row per frame, in the ensemble's order; per state; and per residue, best first.
    changes
        A row per residue that changes from a ``source`` state to a ``target``.
    transitions, counts
        A row per transition; and their number from each state, in a row, to each other.
    timed
        Whether the states last from frame to frame. If not, there are no transitions or lifetimes.
    structure
        The states' representative frames, superposed; None without coordinates.
    core
        What another ensemble's positions are superposed on.
    """

    frames: pd.DataFrame
    table: pd.DataFrame
    residues: pd.DataFrame
    changes: pd.DataFrame
    transitions: pd.DataFrame
    counts: pd.DataFrame
    timed: bool
    warnings: list[str]
    model: StateModel
    structure: Structure | None
    core: Core | None

    def assign(self, dihedrals: Dihedrals) -> Array:
        """Shape (frames,): which of these states each frame of another ensemble is in."""
        return self.model.read(refitted(dihedrals, self.core)).states + 1


def _check(result: Couplings, count: int | None, around: Sequence[str] | None) -> None:
    dihedrals = frames_of(result)[0]
    if isinstance(count, bool) or count not in (None, *range(1, MOST_STATES + 1)):
        cause = f"`count` is {count!r}"
        remedy = f"Ask for 1 to {MOST_STATES} states, or leave it out."
    elif (size := round(kish_size(dihedrals.probabilities))) < FEWEST_FRAMES:
        cause = f"states need {FEWEST_FRAMES} frames, and with their weights these count as {size}"
        remedy = "Give more frames, better several thousand, or weight them more gently."
    elif not result.settings["shifts"]:
        cause = "states rest on the q-values of the pairs, and this result has none"
        remedy = "Leave out `shifts: 0`."
    elif around is not None and dihedrals.spans.keys().isdisjoint(around):
        cause = f"no residue of the site {around!r} is analysed"
        remedy = "List labels such as those of `direct.index`."
    else:
        return
    raise InputError(dihedrals.source, cause, remedy)


def _links(pairs: pd.DataFrame, labels: pd.Index) -> Array:
    """Shape (R, R): which residues are dependent. If q-values were withheld, all count."""
    needed = np.where(pairs.dependence_null > SLOW_PAIR, SLOW_Q, SUPPORTED_Q)
    found = pairs[pairs.dependence_q.fillna(0) < needed]
    linked = np.zeros((len(labels), len(labels)), bool)
    linked[labels.get_indexer(found.residue_a), labels.get_indexer(found.residue_b)] = True
    return linked | linked.T


def _frames(dihedrals: Dihedrals, reading: Reading) -> pd.DataFrame:
    """``step`` is a frame's place in time, which is ``frame`` unless the file was shuffled."""
    rows, bounds = np.arange(dihedrals.n_frames), dihedrals.replica_bounds
    replica = replica_of(bounds, rows)
    step = rows if dihedrals.times is None else np.lexsort((dihedrals.times, replica)).argsort()
    columns = {"replica": replica + 1, "frame": rows - bounds[replica], "state": reading.states + 1}
    columns |= {"mode_1": reading.modes[:, 0], "mode_2": reading.modes[:, 1]}
    return pd.DataFrame(columns).assign(weight=dihedrals.probabilities, step=step - bounds[replica])


def _at_hand(dihedrals: Dihedrals) -> Array:
    """The frames whose coordinates are kept, where the others cannot be read again."""
    footage = dihedrals.footage
    if footage and (dihedrals.energies is not None or not footage.read):
        return np.flatnonzero(np.isin(footage.frames, footage.snapshots))
    return np.empty(0, int)


def _warnings(
    visits: Visits, transitions: pd.DataFrame, changes: pd.DataFrame, p: Array
) -> Iterator[str]:
    for (a, b), own in transitions[transitions.few_transitions].groupby(["source", "target"]):
        moving = changes.residue[(changes.source == a) & (changes.target == b)].tolist()
        times = [f"frame {row.frame:,} of replica {row.replica}" for row in own.itertuples()]
        yield (
            f"Too few transitions to test: state {a} gives way to state {b} at {listing(times)}, "
            f"with a change of {listing(moving)}. Run longer or add replicas."
        )
    if visits.few.any() and not transitions.few_transitions.any():
        yield (
            "Too few transitions to test: no replica passes between some of the states, so their "
            "populations only say where the replicas started. Run longer."
        )
    if visits.timed and np.ptp(p) > 1e-6 * p.max():
        skipped = len(p) - visits.dihedrals.n_frames
        yield "The weights correct the populations, but not the lifetimes or the order." + (
            f" Lifetimes leave out the {counted(skipped, 'frame')} without weight, and a "
            "transition is dated to the next frame that has some."
        ) * bool(skipped)


def find_states(
    result: Couplings,
    count: int | None = None,
    around: Sequence[str] | None = None,
    threads: int = 1,
) -> Occupancy:
    """The states that residues visit together: `count` of them, or as many as the data hold.

    `result` needs its ensemble, its model and its tests. With `around`, the labels of a site, only
    what its residues share with each other and with the rest counts.
    """
    _check(result, count, around)
    (given, kernels), labels = frames_of(result), result.direct.index
    site, arranged = labels.isin(labels if around is None else around), arrange(given)
    dihedrals, rows = arranged.dihedrals, arranged.frames
    sample = Sample.of(dihedrals.probabilities, dihedrals.replica_bounds)
    stream = Stream(dihedrals, kernels.leading())
    modes = shared_modes(stream, sample, _links(result.pairs, labels), site, threads)
    model = fit_states(dihedrals, sample, modes, count and int(count))
    model, reading = model.ranked(given, rows[sample.frames])
    visits = Visits(dihedrals, sample, model, *(own[rows] for own in reading))
    chosen = visits.representatives(_at_hand(dihedrals))
    table = visits.states().assign(representative=rows[chosen])
    if count and len(table) < count:
        cause = f"`count` is {count}, but what is shared parts only {counted(len(table), 'state')}"
        raise InputError(given.source, cause, "Ask for fewer, or leave `count` out.")
    try:
        structure, lost = dihedrals.conformations(chosen), []
    except InputError as error:
        structure, lost = None, [f"The states have no structures, as {error.cause}."]
    frames, changes = _frames(given, reading), visits.changes()
    a, b = visits.path[visits.stays[:, :2]].T
    seen = frames.loc[rows[visits.stays[:, 1]], ["replica", "frame", "step"]]
    seen = seen.assign(source=a + 1, target=b + 1, few_transitions=visits.few[a, b])
    seen = seen.sort_values(["replica", "step"], ignore_index=True)
    counts = pd.DataFrame(visits.steps - np.diag(visits.steps.diagonal()), table.state, table.state)
    warnings: list[str] = [UNTESTED] if result.pairs.dependence_q.isna().all() else []
    warnings += [*_warnings(visits, seen, changes, given.probabilities), *lost]
    if (result.pairs.evidence == "replicas disagree").any():
        warnings.append(STUCK)
    if not count and len(model.states) == MOST_STATES:
        warnings.append(
            f"The search ends at {MOST_STATES} states, so some of these may be several."
        )
    return Occupancy(
        frames,
        table,
        visits.residues(),
        changes,
        seen,
        counts,
        visits.timed,
        warnings,
        model,
        structure,
        own_core(dihedrals),
    )


def states_of(result: Couplings, settings: StateCounting, threads: int) -> Occupancy:
    """As `find_states`, where `around` may hold ranges and the names of the result's sites."""
    dihedrals, sites = frames_of(result)[0], result.site_members
    items = [own for item in settings.around for own in sites.get(item, [item])]
    around = find_members(dihedrals.parents, items, "`around`", dihedrals.source) if items else None
    return find_states(result, settings.number, around, threads)


def in_state(states: Occupancy, number: int, source: File | None) -> Array:
    """The (n,) mask of the frames in a state, as a condition."""
    if number > (count := len(states.table)) or count == 1:
        cause = f"`compare` sets state {number} against the rest, of {counted(count, 'state')}"
        raise InputError(source, cause, "Name another, set `states.count`, or remove it.")
    return (states.frames.state == number).to_numpy()
