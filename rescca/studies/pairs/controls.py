"""A site's partners beside controls, for where nearly everything is significant."""

from collections.abc import Sequence

import numpy as np

from rescca.support import Array

CONTROLS, FEWEST_CONTROLS = 40, 8


def like_groups(members: Sequence[int], distances: Array) -> Array:
    """Shape (groups, members): other groups of residues of the same size and form.

    A stretch of the chain is moved along it, and so is any group without (R, R) `distances`. For
    others, each residue is taken with its closest neighbours.
    """
    offsets = np.array(members) - min(members)
    if offsets.max() < len(offsets) or np.isnan(distances).all():
        return np.arange(len(distances) - offsets.max())[:, None] + offsets
    return np.argsort(distances, axis=1, kind="stable")[:, : len(members)]


def percentile(traits: Array, group: Array, others: Array) -> float:
    """A `group`'s place, from 0 to 100, among the (groups, members) `others` that are most like it.

    `traits` (R, 3) are each residue's dependence on a site, distance from it and number of
    variables; a group has their means. Among the `CONTROLS` at the most similar distance, the
    dependence is ranked after a linear fit on the other two. Groups with a NaN are no controls.
    """
    own, rest = traits[group].mean(axis=0), traits[others].mean(axis=1)
    rest = rest[np.isfinite(rest).all(axis=1) & (others[:, :, None] != group).all(axis=(1, 2))]
    if len(rest) < FEWEST_CONTROLS or not np.isfinite(own).all():
        return np.nan
    rows = np.vstack([own, rest[np.argsort(np.abs(rest[:, 1] - own[1]), kind="stable")[:CONTROLS]]])
    rows -= rows.mean(axis=0)
    excess = rows[:, 0] - rows[:, 1:] @ np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0]
    return float(100 * ((excess < excess[0]).sum() + (excess <= excess[0]).sum()) / 2 / len(rows))


def site_percentiles(
    dependence: Array, distances: Array, sizes: Sequence[int], sites: Sequence[Sequence[int]]
) -> Array:
    """Shape (R + S, R + S), as the matrices: a site's row has the `percentile` of all that follow.

    Without `distances`, those along the chain stand in.
    """
    count, found = len(sizes), np.full_like(dependence, np.nan)
    singles = np.arange(count)[:, None]
    likes = [like_groups(own, distances[:count, :count]) for own in sites]
    for row, members in enumerate(sites, start=count):
        apart = distances[row, :count]
        apart = np.abs(singles - members).min(axis=1) if np.isnan(apart).all() else apart
        traits = np.column_stack([dependence[row, :count], apart, sizes])
        found[row, :count] = [percentile(traits, own, singles) for own in singles]
        for other in range(row - count + 1, len(sites)):
            found[row, count + other] = percentile(traits, np.array(sites[other]), likes[other])
    return found
